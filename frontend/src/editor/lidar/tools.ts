/** The pointer tools, as state machines. A gesture touches the objects only when it ends. */

import type { Vector2, Vector3 } from "three";

import { area, between, encloses, grown } from "../image/rects";
import { acceptCandidate, draw, openCandidates, reshapeSelection, toggleIn } from "../model/edits";
import type { Item } from "../model/item";
import { shownSelection } from "../model/marks";
import { asCuboid, type Cuboid, type Shape } from "../model/shape";
import { select, type EditorState, type EditorStore } from "../model/store";
import type { Cloud } from "./Cloud";
import { footprint, MIN_SIDE, moved, resized, turned } from "./cuboids";
import { groundUnder, pointAt, raised } from "./fitting";
import { covers, onLevel, outlineOf, rayThrough, type Lens } from "./lens";
import { gripAt, type Side } from "./sideViews";

export interface Pointer {
  readonly type: "down" | "move" | "up";
  readonly at: Vector2;
  /** Shift or Ctrl is held. */
  readonly extend: boolean;
  /** Alt is held. */
  readonly beneath: boolean;
}

export interface ToolContext {
  readonly store: EditorStore;
  readonly view: "scene" | "photo" | Side;
  readonly lens: Lens;
  readonly cloud: Cloud | null;
  /** Of the class that a new box gets. */
  readonly usualHeight: number | null;
  /** Orbits the scene, or pans the photo. */
  steer(by: Vector2): void;
  /** Asks for a box around the object at this place. */
  fitAt(place: Vector3, drawOn: boolean): void;
}

interface Span<Place = Vector3> {
  readonly from: Place;
  readonly to: Place;
}

export type Gesture =
  | { readonly kind: "idle" }
  | { readonly kind: "pressed"; readonly press: Pointer }
  | { readonly kind: "steering"; readonly last: Vector2 }
  | ({ readonly kind: "enclosing" } & Span<Vector2>)
  | ({ readonly kind: "moving" } & Span)
  | ({ readonly kind: "turning" } & Span)
  | ({ readonly kind: "resizing"; readonly faces: Vector3 } & Span)
  | ({ readonly kind: "tracing" } & Span)
  | ({ readonly kind: "widening"; readonly across: Vector3 } & Span);

export const IDLE: Gesture = { kind: "idle" };

/** A press that travels fewer pixels is a click, and moves nothing. */
const CLICK_SLACK = 3;
/** A hand that slips while clicking on an object has not begun to draw it. */
const TRACE_SLACK = 8;
const REACH = 5;

/** The one object that the side views show. */
export function focusOf(state: EditorState): Item | null {
  const [item, ...others] = shownSelection(state);
  return item && !others.length ? item : null;
}

export const mayEdit = (state: EditorState, { id }: Item) =>
  !state.frozen && !state.compared && !state.locked.has(id) && !state.hidden.has(id);

/** What a gesture under way does to each selected box; null if it changes none. */
export function reshaping(gesture: Gesture): ((shape: Shape) => Cuboid) | null {
  if (gesture.kind !== "moving" && gesture.kind !== "resizing" && gesture.kind !== "turning") {
    return null;
  }
  const by = gesture.to.clone().sub(gesture.from);
  return (shape) => {
    const box = asCuboid(shape);
    if (by.lengthSq() === 0) return box;
    if (gesture.kind === "moving") return moved(box, by);
    if (gesture.kind === "resizing") return resized(box, gesture.faces, by);
    const bearing = ({ x, y }: Vector3) => Math.atan2(y - box.y, x - box.x);
    return turned(box, bearing(gesture.to) - bearing(gesture.from));
  };
}

/** The objects and candidates under a pixel: the smallest on screen first, and locked ones last. */
export function stackAt(state: EditorState, lens: Lens, pixel: Vector2): Item[] {
  if (state.compared) return [];
  const shown = state.items.filter(({ id }) => !state.hidden.has(id));
  const spot = between(pixel, pixel);
  const hits = [...shown, ...(state.showCandidates ? openCandidates(state) : [])].flatMap(
    (item) => {
      const outline = outlineOf(lens, asCuboid(item.shape));
      if (!outline || !encloses(grown(outline.bounds, REACH), spot)) return [];
      // A candidate is often a near twin of an object, and must not steal its clicks.
      const size = area(outline.bounds) * (shown.includes(item) ? 1 : 2);
      const locked = Number(state.locked.has(item.id));
      return covers(outline, pixel, REACH) ? { item, size, locked } : [];
    },
  );
  return hits.sort((a, b) => a.locked - b.locked || a.size - b.size).map(({ item }) => item);
}

/** The box that the gesture would draw if it ended now. */
export function drawnBox(gesture: Gesture, context: Pick<ToolContext, "cloud" | "usualHeight">) {
  if (gesture.kind !== "widening") return null;
  const flat = footprint(gesture.from, gesture.to, gesture.across);
  return raised(context.cloud, flat, context.usualHeight);
}

export function advance(gesture: Gesture, pointer: Pointer, context: ToolContext): Gesture {
  const { store, lens } = context;
  const ended = pointer.type === "up";
  switch (gesture.kind) {
    case "idle":
      return pointer.type === "down" ? { kind: "pressed", press: pointer } : IDLE;
    case "pressed": {
      const { press } = gesture;
      const drawing = store.getState().tool !== "select";
      if (pointer.at.distanceTo(press.at) >= (drawing ? TRACE_SLACK : CLICK_SLACK)) {
        return advance(startDrag(press, context), pointer, context);
      }
      if (!ended) return gesture;
      if (!lens.flat) (drawing ? fit : choose)(press, context);
      return IDLE;
    }
    case "steering":
      context.steer(pointer.at.clone().sub(gesture.last));
      return ended ? IDLE : { ...gesture, last: pointer.at };
    case "enclosing":
      if (!ended) return { ...gesture, to: pointer.at };
      enclose(gesture.from, pointer.at, context);
      return IDLE;
    case "moving":
    case "turning":
    case "resizing": {
      const next = { ...gesture, to: placeUnder(lens, pointer.at, gesture.from.z) ?? gesture.to };
      if (!ended) return next;
      reshapeSelection(store, gesture.kind, reshaping(next)!);
      return IDLE;
    }
    case "tracing": {
      const { from } = gesture;
      const to = onLevel(lens, pointer.at, from.z) ?? gesture.to;
      return ended ? { kind: "widening", from, to, across: to } : { ...gesture, to };
    }
    case "widening": {
      const next = { ...gesture, across: onLevel(lens, pointer.at, gesture.to.z) ?? gesture.to };
      const { length, width } = footprint(next.from, next.to, next.across);
      if (!ended || width <= Math.max(length / 50, MIN_SIDE)) return next;
      draw(store, drawnBox(next, context)!, store.getState().tool === "ignore");
      finishDrawing(store, pointer.extend);
      return IDLE;
    }
  }
}

/** With `drawOn` the tool stays in hand, and the next class key must not relabel the last box. */
export function finishDrawing(store: EditorStore, drawOn: boolean): void {
  if (drawOn) select(store, []);
  else store.setState({ tool: "select" });
}

/** In a side view's own plane, and otherwise at height `z`. */
const placeUnder = (lens: Lens, pixel: Vector2, z: number) =>
  lens.flat ? rayThrough(lens, pixel).origin : onLevel(lens, pixel, z);

function choose(press: Pointer, { store, lens }: ToolContext): void {
  const state = store.getState();
  if (state.compared) return;
  const stack = stackAt(state, lens, press.at);
  const [top] = stack;
  if (press.beneath) {
    const objects = stack.filter((item) => state.items.includes(item));
    const current = objects.findIndex(({ id }) => state.selection.has(id));
    const next = objects[(current + 1) % objects.length];
    select(store, next ? [next.id] : []);
  } else if (top && !state.items.includes(top)) {
    acceptCandidate(store, top.id);
  } else {
    const ids = top ? [top.id] : [];
    select(store, press.extend ? toggleIn(state.selection, ids) : ids);
  }
}

function fit({ at, extend }: Pointer, context: ToolContext): void {
  const { store, lens, cloud } = context;
  if (!cloud || store.getState().tool !== "box") return;
  const place = pointAt(cloud, lens, at) ?? groundUnder(cloud, lens, at);
  if (place) context.fitAt(place, extend);
}

function enclose(from: Vector2, to: Vector2, { store, lens }: ToolContext): void {
  const { items, hidden, selection } = store.getState();
  const caught = items.filter(({ id, shape }) => {
    const outline = !hidden.has(id) && outlineOf(lens, asCuboid(shape));
    return outline && encloses(between(from, to), outline.bounds);
  });
  select(store, [...selection, ...caught.map(({ id }) => id)]);
}

/** The selected box that a drag from this pixel of the scene would slide over the ground. */
export function heldAt(state: EditorState, lens: Lens, pixel: Vector2): Item | undefined {
  const held = (item: Item) => state.selection.has(item.id) && mayEdit(state, item);
  return stackAt(state, lens, pixel).find((item) => {
    const { x1 = 0, x2 = 0 } = outlineOf(lens, asCuboid(item.shape))?.bounds ?? {};
    // A box that fills the view would leave nowhere to orbit from.
    return held(item) && x2 - x1 < lens.width;
  });
}

function startDrag({ at, extend }: Pointer, { store, view, lens, cloud }: ToolContext): Gesture {
  const state = store.getState();
  const steering: Gesture = { kind: "steering", last: at };
  if (view !== "scene" && view !== "photo") {
    const item = focusOf(state);
    const grip = item && mayEdit(state, item) && gripAt(view, lens, asCuboid(item.shape), at);
    if (!grip) return IDLE;
    const from = rayThrough(lens, at).origin;
    if (grip.kind === "faces") return { kind: "resizing", faces: grip.faces, from, to: from };
    return { kind: grip.kind === "knob" ? "turning" : "moving", from, to: from };
  }
  if (state.tool !== "select") {
    const from = view === "scene" && (cloud ? groundUnder(cloud, lens, at) : onLevel(lens, at, 0));
    return from ? { kind: "tracing", from, to: from } : steering;
  }
  if (extend) return { kind: "enclosing", from: at, to: at };
  const held = view === "scene" && heldAt(state, lens, at);
  const from = held && onLevel(lens, at, asCuboid(held.shape).z);
  return from ? { kind: "moving", from, to: from } : steering;
}
