/** Draws all but the points: boxes, tags and handles. Every view uses the same code. */

import type { Vector3 } from "three";

import * as paint from "../image/paint";
import type { Pen } from "../image/paint";
import { area, between, overlaps } from "../image/rects";
import { classLook, itemLook } from "../model/classes";
import { openCandidates, openGhosts } from "../model/edits";
import type { Item } from "../model/item";
import {
  dashOf,
  INK,
  isFlagged,
  isNotable,
  shownSelection,
  tagParts,
  type TagPart,
} from "../model/marks";
import { asCuboid, describeSize, rect, type Cuboid, type Rect } from "../model/shape";
import type { EditorState } from "../model/store";
import type { Cloud } from "./Cloud";
import { fieldText } from "./fields";
import { boundsWithin, eyeOf, lineOf, outlineOf, pixelOf, type Lens, type Outline } from "./lens";
import { knobOf } from "./sideViews";
import { arrowhead, dot, frontFace, GUIDE, stroke, wireframe, type Stroke } from "./strokes";
import { drawnBox, focusOf, mayEdit, reshaping, type Gesture } from "./tools";
import { isSide, type Role } from "./Views";

export interface Scene {
  readonly state: EditorState;
  readonly role: Role;
  readonly lens: Lens;
  /** The part of the view that is drawn on: all of it, but for the margins beside a photo. */
  readonly canvas: Rect;
  readonly cloud: Cloud | null;
  readonly gesture: Gesture;
  readonly usualHeight: number | null;
}

interface Seen {
  readonly item: Item;
  readonly box: Cuboid;
  readonly outline: Outline;
}

const MAX_TAGS = 40;
const TAG_GAP = 6;

/** The objects on show that are not selected. */
export function restingItems(state: EditorState): Item[] {
  const selected = new Set(shownSelection(state));
  const shown = state.compared ?? state.items.filter(({ id }) => !state.hidden.has(id));
  return shown.filter((item) => !selected.has(item));
}

/** The selected objects on show, as they would be if the gesture ended now. */
export function activeItems(state: EditorState, gesture: Gesture): Item[] {
  const reshape = reshaping(gesture);
  return shownSelection(state)
    .filter(({ id }) => state.compared ?? !state.hidden.has(id))
    .map((item) =>
      reshape && mayEdit(state, item) ? { ...item, shape: reshape(item.shape) } : item,
    );
}

function seenThrough(lens: Lens, items: readonly Item[]): Seen[] {
  return items.flatMap((item) => {
    const box = asCuboid(item.shape);
    const outline = outlineOf(lens, box);
    return outline ? { item, box, outline } : [];
  });
}

function drawBox(pen: Pen, scene: Scene, { item, box, outline }: Seen, own: Partial<Stroke>): void {
  const { state, lens, role } = scene;
  const { color } = itemLook(state.classes, item);
  const dash = item.ignore ? [2, 3] : dashOf(item);
  const style = { color, dash, width: typeof role === "number" ? 1 : 1.5, ...own };
  if (!item.ignore && !lens.flat)
    frontFace(pen, lens, box, color, (role === "scene" ? 0.25 : 0.15) * (style.opacity ?? 1));
  wireframe(pen, lens, box, outline, { shaded: role === "photo", ...style });
  if (item.ignore || (role !== "scene" && role !== "top")) return;
  stroke(pen, arrowhead(lens, box, 1), { ...style, dash: [], width: Math.min(style.width, 1.5) });
}

/** Whatever follows the pointer. Its cost does not depend on how many boxes there are. */
export function drawActive(pen: Pen, scene: Scene): void {
  const { state, lens, role, gesture } = scene;
  const active = seenThrough(lens, activeItems(state, gesture));
  const focus = focusOf(state);
  const alone = active.find(({ item }) => item.id === focus?.id);
  const dragging = reshaping(gesture) !== null;
  if (role === "scene" || role === "photo") drawHovered(pen, scene);
  if (alone && !dragging && !state.compared) drawSources(pen, scene, alone.item);
  for (const seen of active) {
    const color = lens.flat ? itemLook(state.classes, seen.item).color : "#fff";
    drawBox(pen, scene, seen, { color, width: role === "photo" || lens.flat ? 1.5 : 2 });
  }
  if (alone && isSide(role) && mayEdit(state, alone.item)) drawHandles(pen, scene, alone);
  else if (alone && (role === "scene" || role === "photo") && !dragging) {
    drawTag(pen, scene, tagParts(state, alone.item), alone.outline);
  }
  drawNewBox(pen, scene);
}

export function drawResting(pen: Pen, scene: Scene): void {
  const { state, lens, role } = scene;
  // Behind one another, the neighbours would only confuse the side and front views.
  if (role === "side" || role === "front") return;
  // The others step back while an object is being looked at.
  const steppedBack = shownSelection(state).length > 0;
  const level = (item: Item) => {
    const { z, height } = asCuboid(item.shape);
    return !lens.flat || Math.abs(z - eyeOf(lens).z) < lens.far + height / 2;
  };
  const offered = state.showCandidates && !state.compared ? openCandidates(state) : [];
  const candidates = seenThrough(lens, lens.flat ? [] : offered);
  for (const seen of candidates) drawBox(pen, scene, seen, { dash: [2, 3], opacity: 0.7 });
  const ghosts = state.compared ? [] : openGhosts(state);
  const shown = seenThrough(lens, [...ghosts, ...restingItems(state)].filter(level));
  const opacity = !steppedBack ? 1 : role === "photo" ? 0.4 : 0.6;
  for (const seen of shown) drawBox(pen, scene, seen, { opacity });
  if (role !== "scene" && role !== "photo") return;

  const notable = shown.filter(({ item }) => isNotable(state, item));
  const flagged = notable.filter(({ item }) => isFlagged(state, item));
  pen.globalAlpha = opacity;
  for (const { outline } of flagged) paint.brackets(pen, outline.bounds);
  pen.globalAlpha = 1;
  if (state.showLabels && !steppedBack) drawTags(pen, scene, shown, notable);
}

function drawHovered(pen: Pen, scene: Scene): void {
  const { state, lens } = scene;
  const isHovered = ({ id }: Item) => id === state.hovered && !state.selection.has(id);
  const present = state.items.find(isHovered);
  const item = state.compared ? undefined : (present ?? state.candidates.find(isHovered));
  const [seen] = seenThrough(lens, item ? [item] : []);
  if (!seen) return;
  drawBox(pen, scene, seen, { width: 2.5 });
  const { name, color } = itemLook(state.classes, seen.item);
  const parts = present ? tagParts(state, present) : [{ text: `+ add ${name}`, color }];
  drawTag(pen, scene, parts, seen.outline);
}

/** Over the middle of what shows: seen at a slant, a box is nowhere near its bounds' corner. */
function placeOfTag(pen: Pen, { canvas }: Scene, parts: readonly TagPart[], outline: Outline) {
  const bounds = boundsWithin(outline, canvas);
  if (!bounds) return null;
  const width = paint.tagWidth(pen, parts);
  const x = Math.max(canvas.x1, Math.min((bounds.x1 + bounds.x2 - width) / 2, canvas.x2 - width));
  const y = Math.max(canvas.y1, bounds.y1 - TAG_GAP - paint.TAG_HEIGHT);
  return rect(x, y, x + width, y + paint.TAG_HEIGHT);
}

function drawTag(pen: Pen, scene: Scene, parts: readonly TagPart[], outline: Outline): void {
  const place = placeOfTag(pen, scene, parts, outline);
  if (place) paint.tag(pen, parts, place.x1, place.y1);
}

/** Flags first, then the largest. A plain name gives way to other names and to small boxes. */
function drawTags(pen: Pen, scene: Scene, shown: Seen[], notable: Seen[]): void {
  const sizeOf = ({ outline }: Seen) => area(outline.bounds);
  const plain = shown
    .filter((seen) => !seen.item.mark && !notable.includes(seen) && sizeOf(seen) >= 20 * 20)
    .sort((a, b) => sizeOf(b) - sizeOf(a));
  const placed: Rect[] = [];
  for (const [index, seen] of [...notable, ...plain].entries()) {
    const parts = tagParts(scene.state, seen.item);
    const place = placeOfTag(pen, scene, parts, seen.outline);
    if (!place) continue;
    const buried = (other: Seen) =>
      sizeOf(other) < 4 * area(place) && overlaps(place, other.outline.bounds);
    if (placed.some((other) => overlaps(place, other))) continue;
    if (index >= notable.length && shown.some(buried)) continue;
    paint.tag(pen, parts, place.x1, place.y1);
    if (placed.push(place) === MAX_TAGS) break;
  }
}

/** Each detector's own box: whole in the side views, its floor in the scene, or one singled out. */
function drawSources(pen: Pen, { state, lens, role }: Scene, item: Item): void {
  for (const { detectorId, shape } of state.evidence.get(item.id)?.sources ?? []) {
    const singledOut = state.hoveredDetector === detectorId;
    const box = asCuboid(shape);
    const outline = outlineOf(lens, box);
    if (!outline || (state.hoveredDetector !== null && !singledOut)) continue;
    const color = state.detectors.get(detectorId)?.color ?? "#fff";
    const style = singledOut
      ? { color, width: 2 }
      : { color, width: 1, dash: [4, 4], opacity: 0.6 };
    const floor = outline.edges.filter(({ middle }) => middle.z < 0).map(({ pixels }) => pixels);
    if (singledOut || lens.flat) wireframe(pen, lens, box, outline, style);
    else if (role === "scene") stroke(pen, floor, style);
    const facesAway = Math.cos(box.yaw - asCuboid(item.shape).yaw) < 0.7;
    if ((role === "top" || role === "scene") && (singledOut || facesAway)) {
      stroke(pen, arrowhead(lens, box, -1), { color, width: 1.5 });
    }
  }
}

function drawHandles(pen: Pen, { lens, role, gesture }: Scene, { item, box, outline }: Seen): void {
  if (role === "top") {
    const { stem, knob } = knobOf(lens, box);
    stroke(pen, [[stem, knob]], { color: "#fff", width: 1, opacity: 0.7 });
    dot(pen, knob, 7, INK);
    dot(pen, knob, 5.5, item.ignore ? "#fff" : GUIDE);
  }
  if (gesture.kind !== "turning") paint.handles(pen, outline.bounds);
  const [across, down] = [
    fieldText(box, role === "front" ? "width" : "length"),
    fieldText(box, role === "top" ? "width" : "height"),
  ];
  const heading = role === "top" ? ` · ${fieldText(box, "yaw")}°` : "";
  Object.assign(pen, { fillStyle: "#bcc2d2", textAlign: "right" });
  pen.fillText(`${across} × ${down} m${heading}`, lens.width - 8, 16);
  pen.textAlign = "left";
}

function drawNewBox(pen: Pen, scene: Scene): void {
  const { state, lens, role, gesture } = scene;
  if (gesture.kind !== "tracing" && gesture.kind !== "widening") return;
  const { name, color } = classLook(
    state.classes,
    state.tool === "box" ? state.activeClassId : null,
  );
  const side = lineOf(lens, gesture.from, gesture.to);
  stroke(pen, [side], { color, width: 2.5 });
  for (const end of side.slice(-1)) dot(pen, end, 4, color);
  const box = drawnBox(gesture, scene);
  const outline = box && outlineOf(lens, box);
  if (!outline) return;
  wireframe(pen, lens, box, outline, { color, width: 1.5 });
  if (role !== "scene") return;
  if (state.tool === "box") stroke(pen, arrowhead(lens, box, 1), { color, width: 1.5 });
  const parts = [
    { text: state.tool === "box" ? name : "Ignore region", color },
    { text: `${describeSize(box)} m`, color: INK },
  ];
  drawTag(pen, scene, parts, outline);
}

/** What belongs to the one view in which the pointer works. */
export function drawPointerMarks(
  pen: Pen,
  { lens, gesture }: Scene,
  fitting: readonly Vector3[],
): void {
  if (gesture.kind === "enclosing") {
    const marquee = between(gesture.from, gesture.to);
    paint.wash(pen, marquee, GUIDE, 0.15);
    paint.outline(pen, marquee, GUIDE, 1);
  }
  for (const at of fitting.map((place) => pixelOf(lens, place))) {
    if (at) paint.tag(pen, [{ text: "fitting…", color: GUIDE }], at.x + 8, at.y + 8);
  }
}
