/** The requests that only the lidar editor makes. */

import { queryOptions } from "@tanstack/react-query";

import { api, unwrap } from "../../api/client";

export function fitBox(frame_id: number, point: number[], class_id: number | null) {
  const options = { params: { path: { frame_id } }, signal: AbortSignal.timeout(30_000) };
  return unwrap(api.POST("/api/frames/{frame_id}/fit", { ...options, body: { point, class_id } }));
}

export const classSizesQuery = (project_id: number) =>
  queryOptions({
    queryKey: ["editor", "class sizes", project_id],
    queryFn: () =>
      unwrap(
        api.GET("/api/projects/{project_id}/class-sizes", { params: { path: { project_id } } }),
      ),
    // They are learned from every submitted frame.
    refetchInterval: 60_000,
    staleTime: 60_000,
    gcTime: 0,
  });
