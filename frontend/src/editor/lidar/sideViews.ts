/** The top, side and front views of one box, and what can be gripped in them. */

import { Vector2, Vector3 } from "three";

import type { Size } from "../image/viewport";
import type { Cuboid } from "../model/shape";
import { centreOf, halvesOf, placeIn, radiusOf, UP } from "./cuboids";
import { centred, eyeAt, pixelOf, type Lens } from "./lens";

/** In the box's own axes. Its front is on the right in the first two, and faces us in the last. */
export const SIDES = {
  top: { right: new Vector3(1, 0, 0), down: new Vector3(0, -1, 0) },
  side: { right: new Vector3(1, 0, 0), down: new Vector3(0, 0, -1) },
  front: { right: new Vector3(0, 1, 0), down: new Vector3(0, 0, -1) },
};

export type Side = keyof typeof SIDES;

export type Grip =
  | { readonly kind: "body" }
  | { readonly kind: "knob" }
  /** `on` is the edge or corner in the view, and `faces` the same along the box's own axes. */
  | { readonly kind: "faces"; readonly on: Vector2; readonly faces: Vector3 };

/** How much of the view the box fills. */
const SHARE = 0.6;
/** How near to an edge, in pixels, the pointer grips it. */
const REACH = 8;
const KNOB_DISTANCE = 26;

const halfAlong = (box: Cuboid, axis: Vector3) => Math.abs(halvesOf(box).dot(axis));

export function sideLens(side: Side, box: Cuboid, zoom: number, { width, height }: Size): Lens {
  const { right, down } = SIDES[side];
  const fitting = Math.min(width / halfAlong(box, right), height / halfAlong(box, down)) / 2;
  // Enough beyond the box to see what it misses, without the neighbours that would hide it.
  const far = halfAlong(box, right.clone().cross(down)) + Math.min(radiusOf(box) / 4, 0.5);
  const inScan = (axis: Vector3) => axis.clone().applyAxisAngle(UP, box.yaw);
  return {
    width,
    height,
    eyeFromScan: eyeAt(centreOf(box), inScan(right), inScan(down)),
    pixelsFromEye: centred({ width, height }, fitting * SHARE * zoom),
    flat: true,
    near: -far,
    far,
    distortion: null,
  };
}

/** The handle that turns the box, ahead of it in the top view. */
export function knobOf(lens: Lens, box: Cuboid): { stem: Vector2; knob: Vector2 } {
  const stem = pixelOf(lens, placeIn(box, 1, 0, 0))!;
  const outwards = stem.clone().sub(pixelOf(lens, centreOf(box))!);
  return { stem, knob: outwards.setLength(KNOB_DISTANCE).add(stem) };
}

export function gripAt(side: Side, lens: Lens, box: Cuboid, pixel: Vector2): Grip | null {
  if (side === "top" && knobOf(lens, box).knob.distanceTo(pixel) <= 1.5 * REACH) {
    return { kind: "knob" };
  }
  const { right, down } = SIDES[side];
  const scale = lens.pixelsFromEye.elements[0];
  const edge = (offset: number, axis: Vector3) => {
    const half = halfAlong(box, axis) * scale;
    if (Math.abs(offset) > half + REACH) return null;
    // The middle of even a thin box is left for moving it.
    return Math.abs(offset) >= half - Math.min(REACH, half / 2) ? Math.sign(offset) : 0;
  };
  const [x, y] = [edge(pixel.x - lens.width / 2, right), edge(pixel.y - lens.height / 2, down)];
  if (x === null || y === null) return null;
  if (!x && !y) return { kind: "body" };
  const faces = right.clone().multiplyScalar(x).addScaledVector(down, y);
  return { kind: "faces", on: new Vector2(x, y), faces };
}
