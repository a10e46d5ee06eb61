/** How an object is marked, on either stage. */

import { openReasons } from "./attention";
import { itemLook } from "./classes";
import type { Item } from "./item";
import type { EditorState } from "./store";
import { isSuggested } from "./suggestions";

export const AMBER = "#ffb224";
export const RED = "#ff6b6b";
export const INK = "#0b0d14";

export interface TagPart {
  readonly text: string;
  readonly color: string;
}

export const isFlagged = (state: EditorState, item: Item) =>
  !state.compared && openReasons(state, item).length > 0;

/** Its tag says more than its class, and is drawn before any that does not. */
export const isNotable = (state: EditorState, item: Item) =>
  item.mark ? item.mark.text !== undefined : isFlagged(state, item) || state.comments.has(item.id);

/** Most boxes in a scene have an origin, so only the one being looked at has it spelt out. */
const ORIGIN_SIGNS = { carried: "»", interpolated: "~" };
const ORIGIN_DASHES = { carried: [16, 3], interpolated: [3, 3] };

export function captionOf(classes: EditorState["classes"], item: Item): string {
  const { name } = itemLook(classes, item);
  return item.track == null ? name : `${name} ${item.track}`;
}

function originText(state: EditorState, item: Item): string | undefined {
  if (isSuggested(state, item)) return "suggested";
  const inFocus = state.selection.has(item.id) || state.hovered === item.id;
  return item.origin && (inFocus ? item.origin : ORIGIN_SIGNS[item.origin]);
}

export function tagParts(state: EditorState, item: Item): TagPart[] {
  const [name, { color }] = [captionOf(state.classes, item), itemLook(state.classes, item)];
  if (item.mark) {
    const named = item.classId !== null || item.ignore ? [{ text: name, color: INK }] : [];
    return item.mark.text ? [{ text: item.mark.text, color }, ...named] : [];
  }
  const text = `${name}${item.confirmed ? " ✓" : ""}${state.locked.has(item.id) ? " · locked" : ""}`;
  const reasons = openReasons(state, item).map(({ short }) => short);
  const warning = reasons.length ? [{ text: `! ${reasons.join(" ")}`, color: AMBER }] : [];
  const origin = originText(state, item);
  const comment = state.comments.has(item.id) ? [{ text: "your comment", color: RED }] : [];
  const derived = origin ? [{ text: origin, color: INK }] : [];
  return [{ text, color }, ...derived, ...warning, ...comment];
}

/** The dashes of the object's outline, in pixels; none for a solid line. */
export function dashOf(item: Item): number[] {
  if (item.mark) return item.mark.faint ? [4, 4] : [];
  if (item.attributes.occluded === true) return [7, 4];
  return item.origin ? ORIGIN_DASHES[item.origin] : [];
}

/** The objects to single out, also among those that are shown in place of the frame's own. */
export function shownSelection(state: EditorState): Item[] {
  const { compared, items, selection, followedTrack } = state;
  const followed = ({ track }: Item) =>
    compared && followedTrack !== null && track === followedTrack;
  return (compared ?? items).filter((item) => selection.has(item.id) || followed(item));
}
