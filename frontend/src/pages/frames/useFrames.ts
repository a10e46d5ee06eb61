import { useQuery } from "@tanstack/react-query";
import { useEffect } from "react";

import { api, unwrap, type Schemas } from "../../api/client";
import { aboutProject, isWorking, useProject } from "../common/queries";
import type { Filters } from "./filters";

export type Frame = Schemas["FrameSummary"];

interface Loaded {
  frames: Frame[];
  complete: boolean;
}

const STRIDE = 60;
const WINDOW = 4 * STRIDE;

/**
 * The frames scrolled through so far. Only a window that starts near `firstInView` is ever
 * fetched: that both refreshes what is on screen and extends the list, however long it is.
 */
export function useFrames(filters: Filters, firstInView: number) {
  const { project, progress } = useProject();
  const start = firstInView - (firstInView % STRIDE);
  const working = isWorking(progress);
  const query = useQuery({
    queryKey: [...aboutProject(project.id), "frames", filters],
    async queryFn({ client, queryKey, signal }): Promise<Loaded> {
      const known = client.getQueryData<Loaded>(queryKey);
      const before = known?.frames.slice(0, start) ?? [];
      // A cursor is the id of the last frame before the page.
      const cursor = String(before.at(-1)?.id ?? "");
      const params = {
        path: { project_id: project.id },
        query: { ...filters, cursor, limit: WINDOW, boxes: true },
      };
      const { items, next_cursor } = await unwrap(
        api.GET("/api/projects/{project_id}/frames", { params, signal }),
      );
      const last = next_cursor ? items.at(-1)!.id : Infinity;
      const after = known?.frames.filter(({ id }) => id > last) ?? [];
      const complete = after.length ? !!known?.complete : !next_cursor;
      return { frames: [...before, ...items, ...after], complete };
    },
    refetchInterval: working ? 1_500 : 5_000,
    // The grid is as the person left it after a long spell in the editor.
    gcTime: 3_600_000,
  });
  const { refetch } = query;
  const { total } = progress.frames;
  useEffect(() => void refetch(), [refetch, start, working]);
  useEffect(() => void refetch({ cancelRefetch: false }), [refetch, total]);
  return query;
}
