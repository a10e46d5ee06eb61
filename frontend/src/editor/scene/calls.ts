/** Every request that the editor makes about a scene, which any of its frames stands for. */

import { api, unwrap, type Schemas } from "../../api/client";
import { about, deadline } from "../session/server";

export type Outline = Schemas["SceneOut"];
export type PlayedFrame = Schemas["PlayedFrame"];
export type LaneEntry = Schemas["LaneEntry"];
export type TrackEdit = Schemas["EditRequest"]["edit"];

export const calls = {
  outline: (id: number) => unwrap(api.GET("/api/frames/{frame_id}/scene", about(id))),
  frames(frame_id: number, count: number) {
    const params = { path: { frame_id }, query: { count } };
    return unwrap(api.GET("/api/frames/{frame_id}/scene/frames", { params, ...deadline() }));
  },
  tracks: (id: number) => unwrap(api.GET("/api/frames/{frame_id}/scene/tracks", about(id))),
  reserveTrack: (id: number) => unwrap(api.POST("/api/frames/{frame_id}/scene/tracks", about(id))),
  lane(frame_id: number, track: number) {
    const options = { params: { path: { frame_id, track } }, ...deadline() };
    return unwrap(api.GET("/api/frames/{frame_id}/scene/tracks/{track}", options));
  },
  preview: (id: number, body: Schemas["EditRequest"]) =>
    unwrap(api.POST("/api/frames/{frame_id}/scene/edits/preview", { ...about(id), body })),
  edit(frame_id: number, edit_id: string, body: Schemas["ConfirmedEdit"]) {
    const options = { params: { path: { frame_id, edit_id } }, body, ...deadline(300) };
    return unwrap(api.PUT("/api/frames/{frame_id}/scene/edits/{edit_id}", options));
  },
};
