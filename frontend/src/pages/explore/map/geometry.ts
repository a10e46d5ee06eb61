import { pointsWhere, type Points } from "./points";

export type Position = [x: number, y: number];

/** A map position shows at `position * scale + (left, top)`, in CSS pixels. */
export interface View {
  scale: number;
  left: number;
  top: number;
  width: number;
  height: number;
}

const MARGIN = 48;
export const MAX_SCALE = 2e6;

export const onScreen = ({ x, y }: Points, view: View, point: number): Position => [
  x[point]! * view.scale + view.left,
  y[point]! * view.scale + view.top,
];

/** The view that holds the `chosen` points, magnified no further than `maxScale`. */
export function fit(
  { x, y }: Points,
  chosen: Iterable<number>,
  { width, height }: View,
  maxScale: number,
): View {
  let [x1, y1, x2, y2] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const point of chosen) {
    x1 = Math.min(x1, x[point]!);
    x2 = Math.max(x2, x[point]!);
    y1 = Math.min(y1, y[point]!);
    y2 = Math.max(y2, y[point]!);
  }
  const room = (side: number) => Math.max(side - 2 * MARGIN, 1);
  const scale = Math.min(room(width) / (x2 - x1), room(height) / (y2 - y1), maxScale);
  const [left, top] = [(width - scale * (x1 + x2)) / 2, (height - scale * (y1 + y2)) / 2];
  return { scale, left, top, width, height };
}

export function zoom(view: View, [x, y]: Position, factor: number, minScale: number): View {
  const scale = Math.min(Math.max(view.scale * factor, minScale), MAX_SCALE);
  const ratio = scale / view.scale;
  return { ...view, scale, left: x - (x - view.left) * ratio, top: y - (y - view.top) * ratio };
}

/** -1 if no point is within `reach` pixels. */
export function nearest(points: Points, view: View, at: Position, reach: number): number {
  const [x, y] = [(at[0] - view.left) / view.scale, (at[1] - view.top) / view.scale];
  let [best, bestDistance] = [-1, (reach / view.scale) ** 2];
  for (let point = 0; point < points.length; point++) {
    const distance = (points.x[point]! - x) ** 2 + (points.y[point]! - y) ** 2;
    if (distance < bestDistance) {
      best = point;
      bestDistance = distance;
    }
  }
  return best;
}

/** The outline's crossings are listed once per row of pixels, so a long one costs no more. */
export function inside(points: Points, view: View, outline: Position[]): number[] {
  const crossings: number[][] = Array.from({ length: Math.ceil(view.height) }, () => []);
  outline.forEach(([x1, y1], corner) => {
    const [x2, y2] = outline[(corner + 1) % outline.length]!;
    for (let row = Math.ceil(Math.min(y1, y2)); row < Math.max(y1, y2); row++) {
      crossings[row]?.push(x1 + ((row - y1) * (x2 - x1)) / (y2 - y1));
    }
  });
  return pointsWhere(points, (point) => {
    const x = points.x[point]! * view.scale + view.left;
    let isInside = false;
    for (const crossing of crossings[Math.round(points.y[point]! * view.scale + view.top)] ?? []) {
      if (crossing < x) isInside = !isInside;
    }
    return isInside;
  });
}

/** Keeps points in view that are `gap` pixels apart on some axis, so that photos never overlap. */
export function spread(points: Points, view: View, chosen: Iterable<number>, gap: number) {
  const columns = Math.ceil(view.width / gap) + 2;
  const cells = new Int32Array(columns * (Math.ceil(view.height / gap) + 2)).fill(-1);
  const around = [-1, 0, 1].flatMap((row) => [-1, 0, 1].map((column) => row * columns + column));
  const kept = [];
  let inView = 0;
  for (const point of chosen) {
    const [x, y] = onScreen(points, view, point);
    if (x < 0 || y < 0 || x >= view.width || y >= view.height) continue;
    inView++;
    const cell = Math.floor(y / gap + 1) * columns + Math.floor(x / gap + 1);
    const isCrowded = (step: number) => {
      if (cells[cell + step]! < 0) return false;
      const other = onScreen(points, view, cells[cell + step]!);
      return Math.abs(other[0] - x) < gap && Math.abs(other[1] - y) < gap;
    };
    if (cells[cell]! >= 0 || around.some(isCrowded)) continue;
    cells[cell] = point;
    kept.push(point);
  }
  return { kept, inView };
}
