import type { Schemas } from "../../api/client";
import type { ObjectClass, Project } from "../common/queries";
import { duration, percent } from "../common/text";

export interface InsightProps {
  insights: Schemas["Insights"];
}

/** The counts may know of a class that was added since the project was last fetched. */
export const classOf = (classes: ObjectClass[], id: number): ObjectClass =>
  classes[id] ?? { id, name: `class ${id}`, color: "gray", archived: false, attributes: [] };

/** The square root keeps small shares visible, and the floor keeps a single object so. */
export const shade = (color: string, share: number) =>
  `color-mix(in srgb, var(--mantine-color-${color}) ${18 + 82 * Math.sqrt(share)}%, var(--mantine-color-dark-8))`;

export interface ScoreProps {
  scores: Schemas["ScoresOut"];
}

export const LIVE = {
  refetchInterval: 2_000,
  // Figures from before a spell of labelling would pass for current ones.
  gcTime: 0,
};

export const detectorName = ({ detectors }: Project, id: number) =>
  detectors.find((detector) => detector.id === id)?.name ?? `detector ${id}`;

/** For a figure that may have nothing behind it. */
export const share = (value: number | null | undefined, digits = 0) =>
  value == null ? "–" : percent(value, digits);

export const seconds = (value: number | null | undefined) =>
  value == null ? "–" : value < 60 ? `${value.toFixed(1)} s` : duration(value);
