import { queryOptions } from "@tanstack/react-query";

import { api, unwrap, type Schemas } from "../../api/client";
import { about, aboutProject } from "../common/queries";
import { readPoints, type ImageKey } from "./map/points";

export type Embedder = Schemas["EmbedderOut"];
export type MapState = Schemas["MapOut"];
export type MapSummary = Schemas["MapSummary"];
export type Image = Schemas["ImageOut"];
export type Search = Schemas["Search"];

/** Whatever changes when frames are queued or withdrawn has a key that starts so. */
export const aboutQueue = (id: number) => [...aboutProject(id), "queue"] as const;

const BINARY = { parseAs: "arrayBuffer" } as const;
const COLOURS_REFRESH_MS = 30_000;

export const isEmbedding = ({ state }: Embedder) => state === "loading" || state === "running";

export const embedderQuery = (id: number) =>
  queryOptions({
    queryKey: [...aboutProject(id), "embedder"],
    queryFn: () => unwrap(api.GET("/api/projects/{project_id}/embedder", about(id))),
    refetchInterval: ({ state }) => (state.data && isEmbedding(state.data) ? 1_000 : 5_000),
  });

export const mapQuery = (id: number) =>
  queryOptions({
    queryKey: [...aboutProject(id), "map"],
    queryFn: () => unwrap(api.GET("/api/projects/{project_id}/map", about(id))),
    refetchInterval: ({ state }) => (state.data?.stage ? 500 : 5_000),
  });

export const pointsQuery = (project_id: number, version: string) =>
  queryOptions({
    queryKey: [...aboutProject(project_id), "points", version],
    async queryFn({ signal }) {
      const params = { path: { project_id }, query: { version } };
      const call = api.GET("/api/projects/{project_id}/map/points", { params, signal, ...BINARY });
      return readPoints(await unwrap(call));
    },
    staleTime: Infinity,
    structuralSharing: false,
  });

export const coloursQuery = (project_id: number, version: string, by: "status" | "class") =>
  queryOptions({
    queryKey: [...aboutQueue(project_id), "colours", version, by],
    async queryFn({ signal }) {
      const params = { path: { project_id }, query: { version, by } };
      const call = api.GET("/api/projects/{project_id}/map/colours", { params, signal, ...BINARY });
      return new Uint16Array(await unwrap(call));
    },
    refetchInterval: COLOURS_REFRESH_MS,
  });

export const roundOnMapQuery = (project_id: number, version: string, number: number) =>
  queryOptions({
    queryKey: [...aboutQueue(project_id), "round on map", version, number],
    async queryFn({ signal }) {
      const options = { params: { path: { project_id, number }, query: { version } }, signal };
      const path = "/api/projects/{project_id}/map/rounds/{number}";
      return new Uint16Array(await unwrap(api.GET(path, { ...options, ...BINARY })));
    },
  });

export const imagesQuery = (id: number, images: ImageKey[]) =>
  queryOptions({
    queryKey: [...aboutQueue(id), "images", images],
    queryFn: ({ signal }) =>
      unwrap(
        api.POST("/api/projects/{project_id}/images", { ...about(id), body: { images }, signal }),
      ),
    enabled: images.length > 0,
    gcTime: 30_000,
  });

export const searchQuery = (id: number, body: Search) =>
  queryOptions({
    queryKey: [...aboutQueue(id), "search", body],
    queryFn: ({ signal }) =>
      unwrap(api.POST("/api/projects/{project_id}/search", { ...about(id), body, signal })),
    refetchInterval: ({ state }) => (state.data?.pending ? 500 : false),
    refetchOnWindowFocus: false,
  });

export const selectionQuery = (id: number) =>
  queryOptions({
    queryKey: [...aboutQueue(id), "selection"],
    queryFn: () => unwrap(api.GET("/api/projects/{project_id}/selection", about(id))),
    refetchInterval: 10_000,
  });
