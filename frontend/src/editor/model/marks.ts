/** How an object is marked, on either stage. */

import { openFlags, reasonFor } from "./attention";
import { itemLook } from "./classes";
import type { Item } from "./item";
import type { EditorState } from "./store";
import { isSuggested } from "./suggestions";

export const AMBER = "#ffb224";
export const INK = "#0b0d14";

export interface TagPart {
  readonly text: string;
  readonly color: string;
}

export const flagsOf = (state: EditorState, item: Item) =>
  openFlags(item, state.evidence.get(item.id));

export function tagParts(state: EditorState, item: Item): TagPart[] {
  const { name, color } = itemLook(state.classes, item);
  const text = `${name}${item.confirmed ? " ✓" : ""}${state.locked.has(item.id) ? " · locked" : ""}`;
  const reasons = flagsOf(state, item).map((flag) => reasonFor(flag).short);
  const warning = reasons.length ? [{ text: `! ${reasons.join(" ")}`, color: AMBER }] : [];
  const origin = isSuggested(state, item) ? [{ text: "suggested", color: INK }] : [];
  return [{ text, color }, ...origin, ...warning];
}

/** The dashes of the object's outline, in pixels; none for a solid line. */
export function dashOf(item: Item): number[] {
  return item.attributes.occluded === true ? [7, 4] : [];
}

/** The objects to single out, also among those that are shown in place of the frame's own. */
export function shownSelection({ compared, items, selection }: EditorState): Item[] {
  return (compared ?? items).filter(({ id }) => selection.has(id));
}
