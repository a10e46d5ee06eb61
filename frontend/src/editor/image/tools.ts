/** The pointer tools, as state machines. A gesture touches the objects only when it ends. */

import { acceptCandidate, draw, reshapeSelection, toggleIn } from "../model/edits";
import { asRect, type Rect, type Shape } from "../model/shape";
import { select, type EditorStore } from "../model/store";
import { hitTest, stackAt, type Hit } from "./hitTest";
import { between, encloses, insideImage, MIN_SIDE, moved, resized, type Handle } from "./rects";
import {
  imageFromScreen,
  type ImagePoint,
  type ScreenPoint,
  type Size,
  type Viewport,
} from "./viewport";

export interface Pointer {
  readonly type: "down" | "move" | "up";
  readonly at: ScreenPoint;
  /** Shift or Ctrl is held. */
  readonly extend: boolean;
  /** Alt is held. */
  readonly beneath: boolean;
}

export interface ToolContext {
  readonly store: EditorStore;
  readonly view: Viewport;
  readonly image: Size;
  panBy(dx: number, dy: number): void;
}

interface Span {
  readonly from: ImagePoint;
  readonly to: ImagePoint;
}

export type Gesture =
  | { readonly kind: "idle" }
  | { readonly kind: "pressed"; readonly press: Pointer; readonly hit: Hit | null }
  | { readonly kind: "panning"; readonly last: ScreenPoint }
  | ({ readonly kind: "moving" } & Span)
  | ({ readonly kind: "resizing"; readonly handle: Handle } & Span)
  | ({ readonly kind: "enclosing" } & Span)
  | ({ readonly kind: "drawing" } & Span);

export type Tool = (gesture: Gesture, pointer: Pointer, context: ToolContext) => Gesture;

export const IDLE: Gesture = { kind: "idle" };

/** A press that travels fewer screen pixels is a click, and moves nothing. */
const CLICK_SLACK = 3;

/** What a gesture under way does to each selected box; null if it changes none. */
export function reshaping(gesture: Gesture, image: Size): ((box: Shape) => Rect) | null {
  if (gesture.kind !== "moving" && gesture.kind !== "resizing") return null;
  const [dx, dy] = [gesture.to.x - gesture.from.x, gesture.to.y - gesture.from.y];
  return gesture.kind === "moving"
    ? (box) => moved(asRect(box), dx, dy, image)
    : (box) => resized(asRect(box), gesture.handle, dx, dy, image);
}

export const selectTool: Tool = (gesture, pointer, context) => {
  const { store, view, image } = context;
  const to = imageFromScreen(view, pointer.at);
  switch (gesture.kind) {
    case "idle":
    case "drawing":
      if (pointer.type !== "down") return IDLE;
      return { kind: "pressed", press: pointer, hit: hitTest(store.getState(), to, view.scale) };
    case "pressed": {
      const { press, hit } = gesture;
      if (pointer.type === "up") {
        click(press, hit, context);
        return IDLE;
      }
      const travelled = Math.hypot(pointer.at.x - press.at.x, pointer.at.y - press.at.y);
      if (travelled < CLICK_SLACK) return gesture;
      return selectTool(startDrag(press, hit, context), pointer, context);
    }
    case "panning":
      context.panBy(pointer.at.x - gesture.last.x, pointer.at.y - gesture.last.y);
      return pointer.type === "up" ? IDLE : { ...gesture, last: pointer.at };
    case "moving":
    case "resizing": {
      const reshape = reshaping({ ...gesture, to }, image);
      if (pointer.type !== "up" || !reshape) return { ...gesture, to };
      reshapeSelection(store, gesture.kind, reshape);
      return IDLE;
    }
    case "enclosing": {
      if (pointer.type !== "up") return { ...gesture, to };
      const { items, hidden, selection } = store.getState();
      const marquee = between(gesture.from, to);
      const caught = items.filter(
        ({ id, shape }) => !hidden.has(id) && encloses(marquee, asRect(shape)),
      );
      select(store, [...selection, ...caught.map(({ id }) => id)]);
      return IDLE;
    }
  }
};

function click(press: Pointer, hit: Hit | null, { store, view }: ToolContext): void {
  const state = store.getState();
  if (press.beneath) {
    const stack = stackAt(state, imageFromScreen(view, press.at), view.scale);
    const next = stack[(stack.findIndex(({ id }) => state.selection.has(id)) + 1) % stack.length];
    select(store, next ? [next.id] : []);
  } else if (hit?.kind === "candidate") {
    acceptCandidate(store, hit.item.id);
  } else {
    const ids = hit ? [hit.item.id] : [];
    select(store, press.extend ? toggleIn(state.selection, ids) : ids);
  }
}

function startDrag(press: Pointer, hit: Hit | null, { store, view }: ToolContext): Gesture {
  const { selection, locked, frozen } = store.getState();
  const from = imageFromScreen(view, press.at);
  if (press.extend) return { kind: "enclosing", from, to: from };
  if (!hit || hit.kind === "candidate" || locked.has(hit.item.id) || frozen) {
    return { kind: "panning", last: press.at };
  }
  if (!selection.has(hit.item.id)) select(store, [hit.item.id]);
  return hit.kind === "handle"
    ? { kind: "resizing", handle: hit.handle, from, to: from }
    : { kind: "moving", from, to: from };
}

/** Draws a box or an ignore region, by one drag or by two clicks. */
export const drawTool: Tool = (gesture, pointer, { store, view, image }) => {
  const to = insideImage(imageFromScreen(view, pointer.at), image);
  if (gesture.kind !== "drawing") {
    return pointer.type === "down" ? { kind: "drawing", from: to, to } : IDLE;
  }
  const box = between(gesture.from, to);
  const shortest = Math.min(box.x2 - box.x1, box.y2 - box.y1);
  if (pointer.type !== "up" || shortest < Math.max(MIN_SIDE, CLICK_SLACK / view.scale)) {
    return { ...gesture, to };
  }
  draw(store, box, store.getState().tool === "ignore");
  // With Shift held the tool stays in hand, and the next class key must not relabel this box.
  if (pointer.extend) select(store, []);
  else store.setState({ tool: "select" });
  return IDLE;
};
