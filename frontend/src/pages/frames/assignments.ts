import { queryOptions } from "@tanstack/react-query";

import { api, unwrap } from "../../api/client";
import { about, aboutProject } from "../common/queries";

export const workloadsQuery = (id: number) =>
  queryOptions({
    queryKey: [...aboutProject(id), "workloads"],
    queryFn: () => unwrap(api.GET("/api/projects/{project_id}/assignments", about(id))),
    refetchInterval: 10_000,
  });

/** The frames that a lead has ticked, each with its scene. */
export type Ticked = ReadonlyMap<number, string | null>;
