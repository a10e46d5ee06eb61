/** An upright box in image pixels. */
export interface Rect {
  readonly kind: "rect";
  readonly x1: number;
  readonly y1: number;
  readonly x2: number;
  readonly y2: number;
}

/** The geometry of an object. Only this file and the stage that draws it look inside. */
export type Shape = Rect;

export function rect(x1: number, y1: number, x2: number, y2: number): Rect {
  return { kind: "rect", x1, y1, x2, y2 };
}

export function shapeFromBox(box: readonly number[]): Shape {
  const [x1, y1, x2, y2] = box as [number, number, number, number];
  return rect(x1, y1, x2, y2);
}

export function boxFromShape(shape: Shape): number[] {
  return [shape.x1, shape.y1, shape.x2, shape.y2];
}

export function sameShape(a: Shape, b: Shape): boolean {
  return a.x1 === b.x1 && a.y1 === b.y1 && a.x2 === b.x2 && a.y2 === b.y2;
}

/** Moved aside by a tenth of its size, so that a copy does not cover its original. */
export function besideItself({ x1, y1, x2, y2 }: Shape): Shape {
  const [dx, dy] = [(x2 - x1) / 10, (y2 - y1) / 10];
  return rect(x1 + dx, y1 + dy, x2 + dx, y2 + dy);
}

export function describeSize(shape: Shape): string {
  return `${Math.round(shape.x2 - shape.x1)} × ${Math.round(shape.y2 - shape.y1)}`;
}
