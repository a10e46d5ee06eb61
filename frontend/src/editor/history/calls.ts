/** The requests about a frame's past. */

import { infiniteQueryOptions, keepPreviousData, queryOptions } from "@tanstack/react-query";

import { api, unwrap } from "../../api/client";
import { deadline } from "../session/server";
import type { SeenDraft, Task } from "../session/wire";

export const revisionsQuery = ({ id: frame_id, revision }: Task["frame"]) =>
  infiniteQueryOptions({
    queryKey: ["editor", "revisions", frame_id, revision],
    queryFn: ({ pageParam: cursor }) => {
      const params = { path: { frame_id }, query: { cursor } };
      return unwrap(api.GET("/api/frames/{frame_id}/revisions", { params, ...deadline() }));
    },
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next_cursor,
    gcTime: 0,
  });

export const changesQuery = (frame_id: number, number: number, since: number) =>
  queryOptions({
    queryKey: ["editor", "changes", frame_id, number, since],
    queryFn: () => {
      const options = { params: { path: { frame_id, number }, query: { since } }, ...deadline() };
      return unwrap(api.GET("/api/frames/{frame_id}/revisions/{number}/changes", options));
    },
    placeholderData: keepPreviousData,
    staleTime: Infinity,
    gcTime: 0,
  });

export function restore(
  { id: frame_id, revision }: Task["frame"],
  draft: SeenDraft,
  number: number,
) {
  const body = { base_revision: revision, ...draft };
  const options = { params: { path: { frame_id, number } }, body };
  const path = "/api/frames/{frame_id}/revisions/{number}/restore";
  return unwrap(api.POST(path, { ...options, ...deadline() }));
}
