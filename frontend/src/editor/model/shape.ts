/** An upright box in image pixels. */
export interface Rect {
  readonly kind: "rect";
  readonly x1: number;
  readonly y1: number;
  readonly x2: number;
  readonly y2: number;
}

/** An upright box in a scan's metres: x forward, y left, z up, and (x, y, z) its true centre. */
export interface Cuboid {
  readonly kind: "cuboid";
  readonly x: number;
  readonly y: number;
  readonly z: number;
  readonly length: number;
  readonly width: number;
  readonly height: number;
  /** Radians, anticlockwise from x. */
  readonly yaw: number;
}

/** The geometry of an object. Only this file and the stage that draws it look inside. */
export type Shape = Rect | Cuboid;

export function rect(x1: number, y1: number, x2: number, y2: number): Rect {
  return { kind: "rect", x1, y1, x2, y2 };
}

// A project's shapes are all of one kind, and each stage is only shown its own.
export const asRect = (shape: Shape) => shape as Rect;
export const asCuboid = (shape: Shape) => shape as Cuboid;

export function shapeFromBox(box: readonly number[]): Shape {
  if (box.length === 4) return rect(...(box as [number, number, number, number]));
  const [x = 0, y = 0, z = 0, length = 0, width = 0, height = 0, yaw = 0] = box;
  return { kind: "cuboid", x, y, z, length, width, height, yaw };
}

export function boxFromShape(shape: Shape): number[] {
  if (shape.kind === "rect") return [shape.x1, shape.y1, shape.x2, shape.y2];
  return [shape.x, shape.y, shape.z, shape.length, shape.width, shape.height, shape.yaw];
}

export function sameShape(a: Shape, b: Shape): boolean {
  if (a === b) return true;
  const other = boxFromShape(b);
  return boxFromShape(a).every((value, index) => value === other[index]);
}

/** Moved aside, so that a copy does not cover its original. */
export function besideItself(shape: Shape): Shape {
  if (shape.kind === "cuboid") {
    const { x, y, width, yaw } = shape;
    return { ...shape, x: x - 1.2 * width * Math.sin(yaw), y: y + 1.2 * width * Math.cos(yaw) };
  }
  const { x1, y1, x2, y2 } = shape;
  const [dx, dy] = [(x2 - x1) / 10, (y2 - y1) / 10];
  return rect(x1 + dx, y1 + dy, x2 + dx, y2 + dy);
}

export function centreOf(shape: Shape): number[] {
  if (shape.kind === "cuboid") return [shape.x, shape.y, shape.z];
  return [(shape.x1 + shape.x2) / 2, (shape.y1 + shape.y2) / 2];
}

/** A square round a point of a photo, or a cube round one of a scan. */
export function shapeAround([x = 0, y = 0, z]: readonly number[], side: number): Shape {
  if (z !== undefined) return shapeFromBox([x, y, z, side, side, side, 0]);
  return rect(x - side / 2, y - side / 2, x + side / 2, y + side / 2);
}

/** A rectangle's width and height, or a cuboid's length, width and height. */
export function sizeOf(shape: Shape): number[] {
  if (shape.kind === "rect") return [shape.x2 - shape.x1, shape.y2 - shape.y1];
  return [shape.length, shape.width, shape.height];
}

export function describeSize(shape: Shape): string {
  return sizeOf(shape)
    .map((side) => side.toFixed(shape.kind === "rect" ? 0 : 1))
    .join(" × ");
}
