import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { useEffect, useRef } from "react";

import { api, unwrap } from "../../api/client";
import { about } from "../common/queries";
import { useRole } from "../common/roles";
import type { Points } from "./map/points";
import { mapQuery, pointsQuery, type Embedder, type MapSummary } from "./queries";

/** A larger map takes minutes, so it is drawn again only when someone asks. */
const MOST_REDRAWN_UNASKED = 10_000;

export type DrawnMap = MapSummary & { points: Points };
export type MapControl = ReturnType<typeof useMap>;

/** The project's map, which is drawn as soon as embedding is finished. */
export function useMap(id: number, embedder: Embedder) {
  const client = useQueryClient();
  const state = useQuery(mapQuery(id));
  const { summary, stage, error, wanted_threshold = null } = state.data ?? {};
  const points = useQuery({ ...pointsQuery(id, summary?.version ?? ""), enabled: !!summary });
  const request = useMutation({
    mutationFn: (threshold: number | null) =>
      unwrap(api.POST("/api/projects/{project_id}/map", { ...about(id), body: { threshold } })),
    async onSuccess(answer) {
      await client.cancelQueries(mapQuery(id));
      client.setQueryData(mapQuery(id).queryKey, answer);
    },
  });

  const isOutdated = embedder.photos > 0 && summary?.stamp !== embedder.stamp;
  const isIdle = state.isFetchedAfterMount && state.isSuccess && !stage && !error;
  const isCheap = !summary || embedder.photos <= MOST_REDRAWN_UNASKED;
  const isDue = useRole().leads && isOutdated && isIdle && isCheap && embedder.state === "ready";
  const askedFor = useRef("");
  // A threshold suits one model only, so the first map of another one starts from the data.
  const threshold = summary ? wanted_threshold : null;
  const { mutate } = request;
  useEffect(() => {
    if (!isDue || askedFor.current === embedder.stamp) return;
    askedFor.current = embedder.stamp;
    mutate(threshold);
  }, [isDue, embedder.stamp, mutate, threshold]);

  const drawn: DrawnMap | null =
    summary && points.data ? { ...summary, points: points.data } : null;
  return {
    drawn,
    isLoading: state.isPending || (!!summary && points.isPending),
    isOutdated,
    stage: stage ?? (request.isPending ? "Starting" : null),
    error: error ?? (request.error ?? points.error ?? state.error)?.message,
    wantedThreshold: threshold,
    draw: (chosen = threshold) => mutate(chosen),
  };
}
