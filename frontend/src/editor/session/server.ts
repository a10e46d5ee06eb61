/** Every request that the editor makes about a frame. */

import { api, unwrap, type Schemas } from "../../api/client";
import type { DraftRequest, SeenDraft, Task } from "./wire";

const headers: Record<string, string> = {};

/** Has the server refuse this editor's calls once someone else signs in, in another tab. */
export function actAs(userId: number): void {
  headers["Fuselabel-Account"] = String(userId);
}

/** A connection that dies silently must fail, or nothing would ever be retried. */
export const deadline = (seconds = 30) => ({
  headers,
  signal: AbortSignal.timeout(seconds * 1000),
});
export const about = (frame_id: number) => ({ params: { path: { frame_id } }, ...deadline() });

export const server = {
  async next(project_id: number, query: { resume: boolean; skipped: boolean }) {
    const options = { params: { path: { project_id }, query }, ...deadline() };
    const task = await unwrap(api.POST("/api/projects/{project_id}/next", options));
    return (task as Task | undefined) ?? null;
  },
  open: (id: number): Promise<Task> => unwrap(api.POST("/api/frames/{frame_id}/open", about(id))),
  heartbeat: (id: number) => unwrap(api.POST("/api/frames/{frame_id}/heartbeat", about(id))),
  // Kept alive, since it may be the last thing that a closing tab does.
  release: (id: number) =>
    unwrap(api.POST("/api/frames/{frame_id}/release", { ...about(id), keepalive: true })),
  skip: (id: number) => unwrap(api.POST("/api/frames/{frame_id}/skip", about(id))),
  saveDraft: (id: number, body: DraftRequest) =>
    unwrap(api.PUT("/api/frames/{frame_id}/draft", { ...about(id), body })),
  discardDraft(frame_id: number, query: SeenDraft) {
    const params = { path: { frame_id }, query };
    return unwrap(api.DELETE("/api/frames/{frame_id}/draft", { params, ...deadline() }));
  },
  submit: (id: number, body: Schemas["Submission"]) =>
    unwrap(api.PUT("/api/frames/{frame_id}/annotation", { ...about(id), body })),
  async nextReview(
    project_id: number,
    query: { resume: boolean; after?: string; annotator?: number },
  ) {
    const options = { params: { path: { project_id }, query }, ...deadline() };
    const task = await unwrap(api.POST("/api/projects/{project_id}/review/next", options));
    return (task as Task | undefined) ?? null;
  },
  review: (id: number) => unwrap(api.GET("/api/frames/{frame_id}/review", about(id))),
  judge(frame_id: number, review_id: string, body: Schemas["VerdictIn"]) {
    const options = { params: { path: { frame_id, review_id } }, body, ...deadline() };
    return unwrap(api.PUT("/api/frames/{frame_id}/reviews/{review_id}", options));
  },
  suggest: (id: number, body: Schemas["DrawnBox"]) =>
    unwrap(api.POST("/api/frames/{frame_id}/suggestions", { ...about(id), ...deadline(10), body })),
  /** Null if this browser cannot decode it. */
  async photo(media_id: string): Promise<ImageBitmap | null> {
    const options = { params: { path: { media_id } }, parseAs: "blob", ...deadline(300) } as const;
    const file = await unwrap(api.GET("/api/media/{media_id}/image", options));
    return createImageBitmap(file).catch(() => null);
  },
  points(media_id: string): Promise<ArrayBuffer> {
    const options = { params: { path: { media_id } }, parseAs: "arrayBuffer" } as const;
    return unwrap(api.GET("/api/media/{media_id}/points", { ...options, ...deadline(300) }));
  },
};

export type Server = typeof server;
