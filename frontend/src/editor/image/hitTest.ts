import { openCandidates } from "../model/edits";
import type { Item } from "../model/item";
import { asRect, type Rect } from "../model/shape";
import type { EditorState } from "../model/store";
import { area, type Handle } from "./rects";
import type { ImagePoint } from "./viewport";

export type Hit =
  | { readonly kind: "handle"; readonly item: Item; readonly handle: Handle }
  | { readonly kind: "body"; readonly item: Item }
  | { readonly kind: "candidate"; readonly item: Item };

/** How near to an edge, in screen pixels, the pointer grabs it. */
const REACH = 6;

const areaOf = ({ shape }: Item) => area(asRect(shape));

function holds(box: Rect, { x, y }: ImagePoint, reach: number): boolean {
  return x >= box.x1 - reach && x <= box.x2 + reach && y >= box.y1 - reach && y <= box.y2 + reach;
}

function handleAt(box: Rect, { x, y }: ImagePoint, reach: number): Handle | null {
  // The middle of even a tiny box is left for moving it.
  const inX = Math.min(reach, (box.x2 - box.x1) / 4);
  const inY = Math.min(reach, (box.y2 - box.y1) / 4);
  const handle: Handle = {
    x: x <= box.x1 + inX ? "x1" : x >= box.x2 - inX ? "x2" : null,
    y: y <= box.y1 + inY ? "y1" : y >= box.y2 - inY ? "y2" : null,
  };
  return handle.x || handle.y ? handle : null;
}

function smallestFirst(items: readonly Item[], point: ImagePoint, reach: number): Item[] {
  return items
    .filter(({ shape }) => holds(asRect(shape), point, reach))
    .reverse()
    .sort((a, b) => areaOf(a) - areaOf(b));
}

/** The visible objects under a point, smallest first. */
export function stackAt(state: EditorState, point: ImagePoint, scale: number): Item[] {
  return smallestFirst(state.items, point, REACH / scale).filter(({ id }) => !state.hidden.has(id));
}

/** What a press at this point would take hold of. */
export function hitTest(state: EditorState, point: ImagePoint, scale: number): Hit | null {
  const reach = REACH / scale;
  const stack = stackAt(state, point, scale);
  const free = stack.filter(({ id }) => !state.locked.has(id));
  const edgeOf = (item: Item | undefined): Hit | null => {
    const handle = item && handleAt(asRect(item.shape), point, reach);
    return handle ? { kind: "handle", item, handle } : null;
  };

  const selected = free.find(({ id }) => state.selection.has(id));
  const selectedEdge = state.selection.size === 1 ? edgeOf(selected) : null;
  if (selectedEdge) return selectedEdge;

  // A box inside another must stay within reach, but a near twin must not steal the press.
  const muchSmaller = (a: Item, b: Item | undefined) => !b || areaOf(a) < areaOf(b) / 2;
  const smallest = free[0] ?? stack[0];
  const item = selected && smallest && !muchSmaller(smallest, selected) ? selected : smallest;
  const [candidate] = state.showCandidates ? smallestFirst(openCandidates(state), point, 0) : [];
  if (candidate && muchSmaller(candidate, item)) return { kind: "candidate", item: candidate };
  if (!item) return null;
  const movesGroup = item === selected && state.selection.size > 1;
  return (free.includes(item) && !movesGroup && edgeOf(item)) || { kind: "body", item };
}
