/**
 * Draws the stage in three layers: the photo, the boxes at rest, and whatever follows the pointer.
 * A drag repaints only the last, so its cost does not depend on how many boxes there are.
 */

import { classLook, itemLook } from "../model/classes";
import { openCandidates, openGhosts } from "../model/edits";
import type { Item } from "../model/item";
import { dashOf, INK, isFlagged, isNotable, shownSelection, tagParts } from "../model/marks";
import { asRect, describeSize, rect, type Rect } from "../model/shape";
import { selectedItems, type EditorState } from "../model/store";
import * as paint from "./paint";
import { SHADE, TAG_HEIGHT, type Pen } from "./paint";
import { area, between, grown, overlaps } from "./rects";
import { reshaping, type Gesture } from "./tools";
import { screenRect, wholeRect, type ScreenPoint, type Size, type Viewport } from "./viewport";

export interface Scene {
  readonly state: EditorState;
  readonly view: Viewport;
  readonly stage: Size;
  readonly image: Size;
}

/** More tags than this would bury the photo. */
const MAX_TAGS = 60;
/** Above this many boxes in view, shading and the tags of unflagged boxes are left out. */
const CROWD = 150;
/** From this zoom on, pixels are shown as squares, so that edges can be placed exactly. */
const SHOW_PIXELS = 12;

export function drawPhoto(pen: Pen, { view, image }: Scene, photo: CanvasImageSource | null): void {
  const box = screenRect(view, wholeRect(image));
  if (!photo) return paint.wash(pen, box, "#1e2332", 1);
  pen.imageSmoothingEnabled = view.scale < SHOW_PIXELS;
  pen.imageSmoothingQuality = view.scale < 0.5 ? "medium" : "low";
  pen.drawImage(photo, box.x1, box.y1, box.x2 - box.x1, box.y2 - box.y1);
}

function drawBox(pen: Pen, state: EditorState, item: Item, box: Rect, shaded: boolean): void {
  const { color } = itemLook(state.classes, item);
  if (item.ignore) paint.hatch(pen, box);
  if (shaded) paint.outline(pen, box, SHADE, 4);
  paint.outline(pen, box, color, 2, dashOf(item));
}

export function drawRestingBoxes(pen: Pen, { state, view, stage }: Scene): void {
  const inView = (items: readonly Item[]) =>
    items
      .map((item) => ({ item, box: screenRect(view, asRect(item.shape)) }))
      .filter(({ box }) => overlaps(box, wholeRect(stage)));

  if (state.showCandidates && !state.compared) {
    pen.globalAlpha = 0.8;
    for (const { item, box } of inView(openCandidates(state))) {
      paint.outline(pen, box, SHADE);
      paint.outline(pen, box, itemLook(state.classes, item).color, 2, [2, 3]);
    }
  }

  const resting = ({ id }: Item) => !state.hidden.has(id) && !state.selection.has(id);
  const shown = inView(state.compared ?? [...openGhosts(state), ...state.items.filter(resting)]);
  // The others step back while an object is being looked at.
  const focused = state.selection.size > 0 && !state.compared;
  pen.globalAlpha = focused ? 0.45 : 1;
  for (const { item, box } of shown) drawBox(pen, state, item, box, shown.length <= CROWD);
  const notable = shown.filter(({ item }) => isNotable(state, item));
  for (const { item, box } of notable) if (isFlagged(state, item)) paint.brackets(pen, box);
  if (!state.showLabels || focused) return;

  const plain = (shown.length > CROWD ? [] : shown)
    .filter(({ item, box }) => !item.mark && !isNotable(state, item) && box.x2 - box.x1 >= 24)
    .sort((a, b) => area(b.box) - area(a.box));
  const placed: Rect[] = [];
  for (const [index, { item, box }] of [...notable, ...plain].entries()) {
    const parts = tagParts(state, item);
    const place = paint.tagPlace(pen, parts, box, stage, isFlagged(state, item) ? 6 : 1);
    const buried = ({ box: other }: { box: Rect }) =>
      area(other) < 4 * area(place) && overlaps(place, other);
    if (placed.some((other) => overlaps(place, other))) continue;
    if (index >= notable.length && shown.some(buried)) continue;
    paint.tag(pen, parts, place.x1, place.y1);
    if (placed.push(place) === MAX_TAGS) break;
  }
}

export function drawActive(
  pen: Pen,
  scene: Scene,
  gesture: Gesture,
  pointer: ScreenPoint | null,
): void {
  const { state, view, stage, image } = scene;
  if (state.compared) {
    for (const { shape } of shownSelection(state))
      drawHalo(pen, screenRect(view, asRect(shape)), 2);
    return;
  }
  const reshape = reshaping(gesture, image);
  const selected = selectedItems(state).filter(({ id }) => !state.hidden.has(id));
  if (gesture.kind === "idle" || gesture.kind === "pressed") drawHovered(pen, scene);

  for (const item of selected) {
    const free = !state.locked.has(item.id);
    const shape = reshape && free ? reshape(item.shape) : asRect(item.shape);
    const box = screenRect(view, shape);
    const alone = selected.length === 1;
    if (alone && !reshape && isFlagged(state, item)) paint.spotlight(pen, grown(box, 10), stage);
    if (alone && !reshape) drawSources(pen, scene, item, box);
    if (!alone) paint.wash(pen, box, "#fff", 0.14);
    if (!reshape) drawHalo(pen, box, 1);
    drawBox(pen, state, item, box, false);
    if (alone && free && !reshape) paint.handles(pen, box);
    if (!alone) continue;
    const parts = reshape ? [{ text: describeSize(shape), color: INK }] : tagParts(state, item);
    const place = paint.tagPlace(pen, parts, box, stage, 6);
    paint.tag(pen, parts, place.x1, place.y1);
  }

  if (gesture.kind === "enclosing") {
    const marquee = screenRect(view, between(gesture.from, gesture.to));
    paint.wash(pen, marquee, "#8f86ff", 0.15);
    paint.outline(pen, marquee, "#8f86ff", 1);
  }
  if (state.tool !== "select" && pointer) drawNewBox(pen, scene, gesture, pointer);
}

function drawHalo(pen: Pen, box: Rect, gap: number): void {
  paint.outline(pen, grown(box, gap), SHADE, 4);
  paint.outline(pen, grown(box, gap), "#fff");
}

function drawHovered(pen: Pen, { state, view, stage }: Scene): void {
  const isHovered = ({ id }: Item) => id === state.hovered;
  const present = state.items.find(isHovered);
  const item = present ?? state.candidates.find(isHovered);
  if (!item || state.selection.has(item.id)) return;
  const box = screenRect(view, asRect(item.shape));
  const { name, color } = itemLook(state.classes, item);
  paint.wash(pen, box, color, 0.16);
  paint.outline(pen, box, color, 2, present ? [] : [6, 3]);
  const parts = present ? tagParts(state, item) : [{ text: `+ add ${name}`, color }];
  const place = paint.tagPlace(pen, parts, box, stage, present && isFlagged(state, item) ? 6 : 1);
  paint.tag(pen, parts, place.x1, place.y1);
}

/** Each detector's own box. A flagged object also gets a legend, under it or beside it. */
function drawSources(pen: Pen, { state, view, stage }: Scene, item: Item, box: Rect): void {
  const sources = state.evidence.get(item.id)?.sources ?? [];
  const legend = state.showLabels && isFlagged(state, item) && overlaps(box, wholeRect(stage));
  const rowHeight = TAG_HEIGHT + 2;
  const below = box.y2 + 10 + sources.length * rowHeight <= stage.height;
  const top = below ? box.y2 + 10 : stage.height - sources.length * rowHeight - 4;
  sources.forEach(({ detectorId, classId, score, shape }, row) => {
    const { name = "detector", color = "#fff" } = state.detectors.get(detectorId) ?? {};
    const singledOut = state.hoveredDetector === detectorId;
    if (state.hoveredDetector !== null && !singledOut) return;
    const own = screenRect(view, asRect(shape));
    if (singledOut) paint.wash(pen, own, color, 0.2);
    paint.outline(pen, own, SHADE);
    paint.outline(pen, own, color, 2, singledOut ? [] : [5, 4]);
    if (!legend) return;
    const verdict = `${classLook(state.classes, classId).name} ${score.toFixed(2)}`;
    const parts = [
      { text: name, color },
      { text: verdict, color: INK },
    ];
    const left = Math.min(
      below ? box.x1 - 6 : box.x2 + 10,
      stage.width - paint.tagWidth(pen, parts),
    );
    paint.tag(pen, parts, Math.max(left, 0), top + row * rowHeight);
  });
}

function drawNewBox(pen: Pen, scene: Scene, gesture: Gesture, pointer: ScreenPoint): void {
  const { state, view, stage } = scene;
  const [x, y] = [Math.round(pointer.x), Math.round(pointer.y)];
  for (const line of [rect(x, 0, x + 1, stage.height), rect(0, y, stage.width, y + 1)]) {
    paint.wash(pen, grown(line, 1), INK, 0.3);
    paint.wash(pen, line, "#fff", 0.9);
  }
  const ignoring = state.tool === "ignore";
  const { name, color } = classLook(state.classes, ignoring ? null : state.activeClassId);
  const parts = [{ text: ignoring ? "Ignore region" : name, color }];
  if (gesture.kind === "drawing") {
    const shape = between(gesture.from, gesture.to);
    const box = screenRect(view, shape);
    if (ignoring) paint.hatch(pen, box);
    paint.outline(pen, box, color);
    parts.push({ text: describeSize(shape), color: INK });
  } else if (!ignoring && !state.classPinned) {
    parts.push({ text: "or as suggested", color: INK });
  }
  paint.tag(pen, parts, Math.min(x + 12, stage.width - paint.tagWidth(pen, parts)), y + 12);
}
