import { rect, type Rect } from "../model/shape";
import type { ImagePoint, Size } from "./viewport";

/** The edges that a drag moves: one for a side, two for a corner. */
export interface Handle {
  readonly x: "x1" | "x2" | null;
  readonly y: "y1" | "y2" | null;
}

/** In image pixels. The server refuses a box without extent. */
export const MIN_SIDE = 1;

export const area = (box: Rect) => (box.x2 - box.x1) * (box.y2 - box.y1);

const clamp = (value: number, low: number, high: number) => Math.min(Math.max(value, low), high);
const rounded = (value: number) => Math.round(value * 100) / 100;

export function between(a: { x: number; y: number }, b: { x: number; y: number }): Rect {
  return rect(Math.min(a.x, b.x), Math.min(a.y, b.y), Math.max(a.x, b.x), Math.max(a.y, b.y));
}

export function insideImage(point: ImagePoint, image: Size): ImagePoint {
  const x = rounded(clamp(point.x, 0, image.width));
  return { ...point, x, y: rounded(clamp(point.y, 0, image.height)) };
}

export function overlaps(a: Rect, b: Rect): boolean {
  return a.x1 < b.x2 && b.x1 < a.x2 && a.y1 < b.y2 && b.y1 < a.y2;
}

export function encloses(outer: Rect, inner: Rect): boolean {
  return (
    outer.x1 <= inner.x1 && outer.y1 <= inner.y1 && outer.x2 >= inner.x2 && outer.y2 >= inner.y2
  );
}

export function around(boxes: readonly Rect[]): Rect {
  return boxes.reduce((a, b) =>
    rect(Math.min(a.x1, b.x1), Math.min(a.y1, b.y1), Math.max(a.x2, b.x2), Math.max(a.y2, b.y2)),
  );
}

export function grown(box: Rect, by: number): Rect {
  return rect(box.x1 - by, box.y1 - by, box.x2 + by, box.y2 + by);
}

/** Moves a box, but never wholly off the image. */
export function moved(box: Rect, dx: number, dy: number, image: Size): Rect {
  const limited = (by: number, low: number, high: number, size: number) =>
    rounded(clamp(by, Math.min(MIN_SIDE - high, 0), Math.max(size - MIN_SIDE - low, 0)));
  const x = limited(dx, box.x1, box.x2, image.width);
  const y = limited(dy, box.y1, box.y2, image.height);
  return rect(box.x1 + x, box.y1 + y, box.x2 + x, box.y2 + y);
}

/** Brings in a box that lies wholly off the image, as a copy from a larger one may. */
export function onImage(box: Rect, { width, height }: Size): Rect {
  if (overlaps(box, rect(0, 0, width, height))) return box;
  const [across, down] = [Math.min(box.x2 - box.x1, width), Math.min(box.y2 - box.y1, height)];
  const [x, y] = [clamp(box.x1, 0, width - across), clamp(box.y1, 0, height - down)];
  return rect(x, y, x + across, y + down);
}

/** Drags edges. They stop at the image's border and may cross the opposite edge. */
export function resized(box: Rect, handle: Handle, dx: number, dy: number, image: Size): Rect {
  const [x1, x2] = draggedSpan(box.x1, box.x2, handle.x && handle.x === "x1", dx, image.width);
  const [y1, y2] = draggedSpan(box.y1, box.y2, handle.y && handle.y === "y1", dy, image.height);
  return rect(x1, y1, x2, y2);
}

function draggedSpan(
  low: number,
  high: number,
  dragLow: boolean | null,
  by: number,
  size: number,
): [number, number] {
  if (dragLow === null || by === 0) return [low, high];
  const [start, fixed] = dragLow ? [low, high] : [high, low];
  const end = rounded(clamp(start + by, Math.min(low, 0), Math.max(high, size)));
  return (dragLow ? end <= fixed : end < fixed)
    ? [Math.min(end, fixed - MIN_SIDE), fixed]
    : [fixed, Math.max(end, fixed + MIN_SIDE)];
}
