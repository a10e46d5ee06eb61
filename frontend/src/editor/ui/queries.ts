import { queryOptions, skipToken } from "@tanstack/react-query";

import { api, unwrap } from "../../api/client";
import { loadMedium } from "../medium";
import type { ProjectKind } from "../session/Pictures";

const about = (project_id: number) => ({ params: { path: { project_id } } });

// Nothing is kept once the editor closes: another person may sign in next.
export const userQuery = queryOptions({
  queryKey: ["editor", "user"],
  queryFn: () => unwrap(api.GET("/api/session")),
  staleTime: Infinity,
  gcTime: 0,
});

export const projectQuery = (id: number) =>
  queryOptions({
    queryKey: ["editor", "project", id],
    queryFn: () => unwrap(api.GET("/api/projects/{project_id}", about(id))),
    // Classes may be added, renamed or removed while someone is labelling.
    refetchInterval: 30_000,
    gcTime: 0,
  });

export const mediumQuery = (kind: ProjectKind | undefined) =>
  queryOptions({
    queryKey: ["editor", "medium", kind],
    queryFn: kind ? () => loadMedium(kind) : skipToken,
    staleTime: "static",
  });

export const progressQuery = (id: number) =>
  queryOptions({
    queryKey: ["editor", "progress", id],
    queryFn: () => unwrap(api.GET("/api/projects/{project_id}/progress", about(id))),
    refetchInterval: (query) => (query.state.data?.frames.detecting ? 2_000 : 30_000),
    gcTime: 0,
  });
