/** How a view turns places in the scan into its pixels. The cameras' model is the server's. */

import { Box2, Matrix3, Matrix4, Plane, Ray, Vector2, Vector3 } from "three";

import type { Schemas } from "../../api/client";
import type { Size, Viewport } from "../image/viewport";
import { rect, type Cuboid, type Rect } from "../model/shape";
import { placeIn, UP } from "./cuboids";

export type Camera = Schemas["Camera"];

export interface Distortion {
  /** OpenCV's k1, k2, p1, p2 and k3. */
  readonly terms: readonly number[];
  /** The squared radius beyond which the polynomial folds back into the photo. */
  readonly fold: number;
}

export interface Lens extends Size {
  /** The eye has x right, y down and z forward. */
  readonly eyeFromScan: Matrix4;
  readonly pixelsFromEye: Matrix3;
  /** Without perspective. */
  readonly flat: boolean;
  /** The depths between which points are drawn. */
  readonly near: number;
  readonly far: number;
  readonly distortion: Distortion | null;
}

const NEAR_METRES = 0.1;
/** A straight edge is bent by a distorting lens, and drawn in this many pieces. */
const PIECES = 12;

export function eyeAt(place: Vector3, right: Vector3, down: Vector3): Matrix4 {
  const forward = right.clone().cross(down);
  return new Matrix4().makeBasis(right, down, forward).setPosition(place).invert();
}

export const centred = ({ width, height }: Size, scale: number) =>
  new Matrix3(scale, 0, width / 2, 0, scale, height / 2, 0, 0, 1);

const distortions = new WeakMap<Camera, Distortion>();

function distortionOf(camera: Camera): Distortion | null {
  const terms = camera.distortion;
  if (!terms.length) return null;
  if (!distortions.has(camera)) {
    const [k1 = 0, k2 = 0, , , k3 = 0] = terms;
    let fold = 1e-3;
    while (fold < 1e3 && 1 + fold * (3 * k1 + fold * (5 * k2 + fold * 7 * k3)) > 0) fold *= 1.001;
    distortions.set(camera, { terms, fold });
  }
  return distortions.get(camera)!;
}

/** By default its pixels are the photo's own. */
export function cameraLens(
  camera: Camera,
  { scale, x, y }: Viewport = { scale: 1, x: 0, y: 0 },
  { width, height }: Size = camera,
): Lens {
  const intrinsics = new Matrix3().fromArray(camera.intrinsics.flat()).transpose();
  return {
    width,
    height,
    eyeFromScan: new Matrix4().fromArray(camera.camera_from_lidar.flat()).transpose(),
    pixelsFromEye: new Matrix3(scale, 0, x, 0, scale, y, 0, 0, 1).multiply(intrinsics),
    flat: false,
    near: NEAR_METRES,
    far: Infinity,
    distortion: distortionOf(camera),
  };
}

/** Equal for lenses that draw the same. */
export function lensKey({ eyeFromScan, pixelsFromEye, width, height, far, distortion }: Lens) {
  const numbers = [eyeFromScan.elements, pixelsFromEye.elements, distortion?.terms];
  return [...numbers, width, height, far].join();
}

export const eyeOf = ({ eyeFromScan }: Lens) =>
  new Vector3().setFromMatrixPosition(eyeFromScan.clone().invert());

/** The direction in the scan that the view shows as `dx` to the right and `dy` down. */
export const directionOf = ({ eyeFromScan }: Lens, dx: number, dy: number) =>
  new Vector3(dx, dy, 0).transformDirection(eyeFromScan.clone().invert());

/** For a point that is given in the eye's axes, and lies in front of it. */
export function pixelFromEye(lens: Lens, eye: Vector3, pixel = new Vector2()): Vector2 {
  pixel.set(eye.x, eye.y);
  if (!lens.flat) pixel.divideScalar(eye.z);
  if (lens.distortion) {
    const [k1 = 0, k2 = 0, p1 = 0, p2 = 0, k3 = 0] = lens.distortion.terms;
    const { x, y } = pixel.clampLength(0, Math.sqrt(lens.distortion.fold));
    const r2 = x * x + y * y;
    const radial = 1 + r2 * (k1 + r2 * (k2 + r2 * k3));
    pixel.x = x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x);
    pixel.y = y * radial + 2 * p2 * x * y + p1 * (r2 + 2 * y * y);
  }
  return pixel.applyMatrix3(lens.pixelsFromEye);
}

/** Null if the place is behind the eye. */
export function pixelOf(lens: Lens, place: Vector3): Vector2 | null {
  const eye = place.clone().applyMatrix4(lens.eyeFromScan);
  return lens.flat || eye.z >= lens.near ? pixelFromEye(lens, eye) : null;
}

/** What lies under a pixel. A distortion is left out. */
export function rayThrough(lens: Lens, pixel: Vector2): Ray {
  const { x, y } = pixel.clone().applyMatrix3(lens.pixelsFromEye.clone().invert());
  const ray = lens.flat
    ? new Ray(new Vector3(x, y, 0), new Vector3(0, 0, 1))
    : new Ray(new Vector3(), new Vector3(x, y, 1));
  return ray.applyMatrix4(lens.eyeFromScan.clone().invert());
}

/** The place at height `z` under a pixel. Near the horizon there is none: a pixel is a mile there. */
export function onLevel(lens: Lens, pixel: Vector2, z: number): Vector3 | null {
  const ray = rayThrough(lens, pixel);
  if (Math.abs(ray.direction.z) < 0.05) return null;
  return ray.intersectPlane(new Plane(UP, -z), new Vector3());
}

/** How far from the axis, per metre of depth, lines are followed: well past the view's border. */
function reachOf({ pixelsFromEye, width, height }: Lens): number {
  const [fx = 1, , , , fy = 1, , cx = 0, cy = 0] = pixelsFromEye.elements;
  return 3 * Math.max(cx / fx, (width - cx) / fx, cy / fy, (height - cy) / fy);
}

/** Moves the ends of a line in until no margin is below 0. False if nothing is left. */
function cut<End extends { lerp(to: End, share: number): End }>(
  a: End,
  b: End,
  margins: readonly ((end: End) => number)[],
): boolean {
  for (const margin of margins) {
    const [ofA, ofB] = [margin(a), margin(b)];
    if (ofA < 0 && ofB < 0) return false;
    if (ofA < 0) a.lerp(b, ofA / (ofA - ofB));
    else if (ofB < 0) b.lerp(a, ofB / (ofB - ofA));
  }
  return true;
}

/** The pixels along a straight line, cut where it passes behind the eye. Empty if unseen. */
export function lineOf(lens: Lens, from: Vector3, to: Vector3): Vector2[] {
  const a = from.clone().applyMatrix4(lens.eyeFromScan);
  const b = to.clone().applyMatrix4(lens.eyeFromScan);
  if (!lens.flat) {
    const reach = reachOf(lens);
    const seen = cut(a, b, [
      ({ z }) => z - lens.near,
      ({ x, z }) => reach * z - x,
      ({ x, z }) => reach * z + x,
      ({ y, z }) => reach * z - y,
      ({ y, z }) => reach * z + y,
    ]);
    if (!seen) return [];
  }
  if (!lens.distortion) return [pixelFromEye(lens, a), pixelFromEye(lens, b)];
  // Evenly spaced in the photo, not in the scan.
  a.divideScalar(a.z);
  b.divideScalar(b.z);
  return Array.from({ length: PIECES + 1 }, (_, piece) =>
    pixelFromEye(lens, a.clone().lerp(b, piece / PIECES)),
  );
}

export interface Edge {
  /** Its middle, from -1 to 1 along the box's own axes. */
  readonly middle: Vector3;
  readonly pixels: readonly Vector2[];
}

export interface Outline {
  readonly edges: readonly Edge[];
  readonly bounds: Rect;
}

const CORNERS = [1, -1].flatMap((x) =>
  [1, -1].flatMap((y) => [1, -1].map((z) => new Vector3(x, y, z))),
);
const EDGES = CORNERS.flatMap((corner, a) =>
  [1, 2, 4]
    .filter((bit) => !(a & bit))
    .map((bit) => ({ a, b: a | bit, middle: corner.clone().lerp(CORNERS[a | bit]!, 0.5) })),
);

/** Null if no part of the box's outline reaches the view. */
export function outlineOf(lens: Lens, box: Cuboid): Outline | null {
  const corners = CORNERS.map(({ x, y, z }) => placeIn(box, x, y, z));
  const edges = EDGES.map(({ a, b, middle }) => ({
    middle,
    pixels: lineOf(lens, corners[a]!, corners[b]!),
  }));
  const { min, max } = new Box2().setFromPoints(edges.flatMap(({ pixels }) => pixels));
  const inView = max.x > 0 && max.y > 0 && min.x < lens.width && min.y < lens.height;
  return inView ? { edges, bounds: rect(min.x, min.y, max.x, max.y) } : null;
}

/** The bounds of those parts of the outline that lie within a window; null if none does. */
export function boundsWithin({ edges }: Outline, { x1, y1, x2, y2 }: Rect): Rect | null {
  const margins: ((end: Vector2) => number)[] = [
    ({ x }) => x - x1,
    ({ x }) => x2 - x,
    ({ y }) => y - y1,
    ({ y }) => y2 - y,
  ];
  const ends = edges.flatMap(({ pixels }) =>
    pixels.slice(1).flatMap((pixel, i) => {
      const [a, b] = [pixels[i]!.clone(), pixel.clone()];
      return cut(a, b, margins) ? [a, b] : [];
    }),
  );
  const { min, max } = new Box2().setFromPoints(ends);
  return ends.length ? rect(min.x, min.y, max.x, max.y) : null;
}

/** Whether the outline surrounds the pixel, or passes within `reach` of it. */
export function covers({ edges }: Outline, pixel: Vector2, reach: number): boolean {
  const offsets = edges.flatMap(({ pixels }) => pixels.map((one) => one.clone().sub(pixel)));
  if (offsets.some((offset) => offset.length() <= reach)) return true;
  // Seen from outside, all corners lie within half a turn.
  const angles = offsets.map((offset) => offset.angle()).sort((a, b) => a - b);
  return angles.every((angle, i) => (angles[i + 1] ?? angles[0]! + 2 * Math.PI) - angle <= Math.PI);
}
