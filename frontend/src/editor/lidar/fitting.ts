/** What the points say about a click or a box. */

import { Box3, Vector2, Vector3 } from "three";

import type { Cuboid } from "../model/shape";
import type { Cloud } from "./Cloud";
import { AXES, halvesOf, spanning } from "./cuboids";
import { onLevel, pixelFromEye, type Lens } from "./lens";

/** In pixels. Of the points this near to the pointer, the foremost is meant. */
const ON_TARGET = 5;
const NEAR_MISS = 16;
/** In metres. Whatever is further above an object, such as a tree's crown, is something else. */
const HEADROOM = 0.7;
/** A floor this near to the ground stands on it. */
const STANDING = 0.3;
/** Keeps the outermost points inside, whatever the rounding. */
const SKIN = 0.002;

/** The point that a click means. Objects come before the ground around them. */
export function pointAt(cloud: Cloud, lens: Lens, pixel: Vector2): Vector3 | null {
  const [eye, seenAt] = [new Vector3(), new Vector2()];
  let best = { index: -1, rank: Infinity, by: Infinity };
  for (let index = 0; index < cloud.scan.count; index++) {
    cloud.place(index, eye).applyMatrix4(lens.eyeFromScan);
    if (eye.z < lens.near) continue;
    const off = pixelFromEye(lens, eye, seenAt).distanceTo(pixel);
    if (off > NEAR_MISS) continue;
    const rank = cloud.isGround(index) ? 2 : off > ON_TARGET ? 1 : 0;
    const by = rank ? off : eye.z;
    if (rank < best.rank || (rank === best.rank && by < best.by)) best = { index, rank, by };
  }
  return best.index < 0 ? null : cloud.place(best.index);
}

/** The place on the ground under a pixel, which need not hold a point. */
export function groundUnder(cloud: Cloud, lens: Lens, pixel: Vector2): Vector3 | null {
  const roughly = pointAt(cloud, lens, pixel) ?? onLevel(lens, pixel, cloud.survey.centre.z);
  return roughly && onLevel(lens, pixel, cloud.groundAt(roughly));
}

/**
 * Brings the faces in to the points, or only those that `faces` names; null if there are no points.
 * The ground does not count, but a box that stands on it stays there unless its floor is named.
 */
export function shrunk(cloud: Cloud, box: Cuboid, faces?: Vector3): Cuboid | null {
  const bounds = new Box3();
  cloud.eachInside(box, (own, index) => cloud.isGround(index) || bounds.expandByPoint(own));
  if (bounds.isEmpty()) return null;
  const [low, high] = [halvesOf(box).negate(), halvesOf(box)];
  const { min, max } = bounds.expandByScalar(SKIN).intersect(new Box3(low, high));
  const ground = cloud.groundAt(box) - box.z;
  if (!faces && cloud.survey.hasGround && low.z < ground + STANDING) {
    min.z = Math.min(min.z, Math.max(low.z, ground));
  }
  for (const axis of AXES) {
    if (!faces || faces[axis] < 0) low[axis] = min[axis];
    if (!faces || faces[axis] > 0) high[axis] = max[axis];
  }
  return spanning(box, low, high);
}

/** Stands a footprint on the ground, as high as the thing on it, or else as `usualHeight`. */
export function raised(cloud: Cloud | null, flat: Cuboid, usualHeight: number | null): Cuboid {
  const base = { ...flat, z: cloud?.groundAt(flat) ?? flat.z };
  const heights: number[] = [];
  cloud?.eachInside({ ...base, height: Infinity }, ({ z }, index) => {
    if (z > 0 && !cloud.isGround(index)) heights.push(z);
  });
  const sorted = Float32Array.from(heights).sort();
  const top = sorted.find((z, i) => (sorted[i + 1] ?? Infinity) - z > HEADROOM);
  const floating = usualHeight !== null && sorted[0]! > usualHeight;
  const height = top === undefined || floating ? (usualHeight ?? flat.width) : top + SKIN;
  const halves = halvesOf(base);
  return spanning(base, halves.clone().negate().setZ(0), halves.setZ(height));
}
