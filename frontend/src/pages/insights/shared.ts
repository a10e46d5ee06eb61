import type { Schemas } from "../../api/client";
import type { ObjectClass } from "../common/queries";

export interface InsightProps {
  insights: Schemas["Insights"];
}

/** The counts may know of a class that was added since the project was last fetched. */
export const classOf = (classes: ObjectClass[], id: number): ObjectClass =>
  classes[id] ?? { id, name: `class ${id}`, color: "gray", archived: false, attributes: [] };

/** The square root keeps small shares visible, and the floor keeps a single object so. */
export const shade = (color: string, share: number) =>
  `color-mix(in srgb, var(--mantine-color-${color}) ${18 + 82 * Math.sqrt(share)}%, var(--mantine-color-dark-8))`;
