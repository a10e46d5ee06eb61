/** Two revisions as one set of marked objects. */

import type { Schemas } from "../../api/client";
import type { Item, Mark } from "../model/item";
import { RED } from "../model/marks";
import { itemFromWire } from "../session/wire";

export const CHANGE_COLORS = {
  added: "#38d9a9",
  removed: RED,
  moved: "#5ee6ff",
  relabelled: "#ffd43b",
  edited: "#c3beff",
};
const UNCHANGED = { color: "#939bb1" };

export type ChangeKind = keyof typeof CHANGE_COLORS;
export interface Difference {
  readonly kind: ChangeKind;
  readonly item: Item;
}

type TaskObject = Schemas["TaskObject"];

const marked = (object: TaskObject, mark: Mark): Item => ({ ...itemFromWire(object), mark });

function differenceOf({ before, after, aspects }: Schemas["ChangedObject"]): Difference {
  const words = {
    class: `was ${before.label ?? "an ignore region"}`,
    box: "moved",
    attributes: "attributes changed",
    track: "track changed",
  };
  const kind = aspects.includes("class")
    ? "relabelled"
    : aspects.includes("box")
      ? "moved"
      : "edited";
  const text = aspects.map((aspect) => words[aspect]).join(", ");
  return { kind, item: marked(after, { text, color: CHANGE_COLORS[kind] }) };
}

export function differencesIn({ added, removed, changed }: Schemas["Comparison"]): Difference[] {
  const whole = (kind: "added" | "removed") => (object: TaskObject) => ({
    kind,
    item: marked(object, { text: kind, color: CHANGE_COLORS[kind], faint: kind === "removed" }),
  });
  return [
    ...added.map(whole("added")),
    ...removed.map(whole("removed")),
    ...changed.map(differenceOf),
  ];
}

/** All that the stage draws. Where a box has moved, its old place is dotted. */
export function itemsOf(comparison: Schemas["Comparison"]): Item[] {
  const oldPlaces = comparison.changed
    .filter(({ aspects }) => aspects.includes("box"))
    .map(({ before }) => marked(before, { color: CHANGE_COLORS.moved, faint: true }));
  return [
    ...comparison.unchanged.map((object) => marked(object, UNCHANGED)),
    ...oldPlaces,
    ...differencesIn(comparison).map(({ item }) => item),
  ];
}
