import { queryOptions, useMutation, useQueryClient } from "@tanstack/react-query";

import { api, unwrap, type Schemas } from "../../api/client";
import { about, aboutProject } from "../common/queries";
import { percent } from "../common/text";

export type Prompt = Schemas["PrunePrompt"];

export const pruningQuery = (id: number) =>
  queryOptions({
    queryKey: [...aboutProject(id), "pruning"],
    queryFn: ({ signal }) =>
      unwrap(api.GET("/api/projects/{project_id}/pruning", { ...about(id), signal })),
    refetchInterval: 4_000,
  });

export const SNOOZE_DAYS = 7;

export function useAnswer(project_id: number, detector_id: number) {
  const client = useQueryClient();
  return useMutation({
    mutationFn: (action: Schemas["Answer"]["action"]) =>
      unwrap(
        api.POST("/api/projects/{project_id}/pruning/{detector_id}", {
          params: { path: { project_id, detector_id } },
          body: { action, days: SNOOZE_DAYS },
        }),
      ),
    // Pruning changes the bank, and with it nearly everything that the project's pages show.
    onSuccess: () => client.invalidateQueries({ queryKey: aboutProject(project_id) }),
  });
}

export const signedPercent = (share: number) =>
  `${share < 0 ? "−" : "+"}${percent(Math.abs(share), 1)}`;

export const perFrame = (seconds: number) =>
  seconds < 1 ? `${(1000 * seconds).toPrecision(3)} ms` : `${seconds.toFixed(1)} s`;
