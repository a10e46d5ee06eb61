/** Cuboids as values. A box's own axes are x to its front, y to its left and z up. */

import { Matrix4, Vector3 } from "three";

import type { Cuboid } from "../model/shape";

/** In metres. The server refuses a box without extent. */
export const MIN_SIDE = 0.01;
export const UP = new Vector3(0, 0, 1);
export const AXES = ["x", "y", "z"] as const;

export const centreOf = ({ x, y, z }: Cuboid) => new Vector3(x, y, z);
export const halvesOf = (box: Cuboid) => new Vector3(box.length / 2, box.width / 2, box.height / 2);
export const radiusOf = (box: Cuboid) => halvesOf(box).length();

export const scanFromBox = ({ x, y, z, yaw }: Cuboid) =>
  new Matrix4().makeRotationZ(yaw).setPosition(x, y, z);

export const boxFromScan = (box: Cuboid) => scanFromBox(box).invert();

/** A place in the box, from -1 to 1 along each of its axes, as a place in the scan. */
export function placeIn(box: Cuboid, along: number, across: number, up: number): Vector3 {
  const place = halvesOf(box).multiply({ x: along, y: across, z: up });
  return place.applyAxisAngle(UP, box.yaw).add(box);
}

/** A direction in the scan, in the box's own axes. */
export const inOwnAxes = (box: Cuboid, by: Vector3) => by.clone().applyAxisAngle(UP, -box.yaw);

const rounded = (value: number, factor = 1e4) => Math.round(value * factor) / factor + 0;

/** The same angle, between -π and π. */
export const wrapped = (angle: number) => Math.atan2(Math.sin(angle), Math.cos(angle));

export function cuboid(centre: Vector3, size: Vector3, yaw: number): Cuboid {
  const side = (value: number) => Math.max(rounded(value), MIN_SIDE);
  const [x, y, z] = [rounded(centre.x), rounded(centre.y), rounded(centre.z)];
  const [length, width, height] = [side(size.x), side(size.y), side(size.z)];
  return { kind: "cuboid", x, y, z, length, width, height, yaw };
}

/** The box with its faces at these places along its own axes. */
export function spanning(box: Cuboid, low: Vector3, high: Vector3): Cuboid {
  const centre = low.clone().lerp(high, 0.5).applyMatrix4(scanFromBox(box));
  return cuboid(centre, high.clone().sub(low), box.yaw);
}

export function moved(box: Cuboid, by: Vector3): Cuboid {
  const { x, y, z } = centreOf(box).add(by);
  return { ...box, x: rounded(x), y: rounded(y), z: rounded(z) };
}

export function turned(box: Cuboid, angle: number): Cuboid {
  return { ...box, yaw: rounded(wrapped(box.yaw + angle), 1e6) };
}

export const flipped = (box: Cuboid) => turned(box, Math.PI);

/** Another side becomes the front, and the box stays where it is. */
export function quarterTurned(box: Cuboid): Cuboid {
  return { ...turned(box, Math.PI / 2), length: box.width, width: box.length };
}

/** Drags the faces that `faces` names by 1 or -1 on each own axis. The opposite ones stay. */
export function resized(box: Cuboid, faces: Vector3, by: Vector3): Cuboid {
  const [low, high, own] = [halvesOf(box).negate(), halvesOf(box), inOwnAxes(box, by)];
  for (const axis of AXES) {
    if (faces[axis] > 0) high[axis] = Math.max(high[axis] + own[axis], low[axis] + MIN_SIDE);
    if (faces[axis] < 0) low[axis] = Math.min(low[axis] + own[axis], high[axis] - MIN_SIDE);
  }
  return spanning(box, low, high);
}

/** Keeps the floor and the faces that the sensor sees: the far ones are those that were guessed. */
export function withSize(box: Cuboid, size: Vector3, sensor: Vector3 | null): Cuboid {
  const halves = halvesOf(box);
  const seenFrom = sensor?.clone().applyMatrix4(boxFromScan(box)) ?? new Vector3();
  const kept = (axis: "x" | "y") =>
    Math.abs(seenFrom[axis]) > halves[axis] ? Math.sign(seenFrom[axis]) : 0;
  const shift = halves.clone().addScaledVector(size, -0.5);
  shift.multiply({ x: kept("x"), y: kept("y"), z: -1 });
  return cuboid(shift.applyMatrix4(scanFromBox(box)), size, box.yaw);
}

/** A flat box that has one side from `back` to `front`, and reaches across to `across`. */
export function footprint(back: Vector3, front: Vector3, across: Vector3): Cuboid {
  const side = front.clone().sub(back);
  const yaw = rounded(Math.atan2(side.y, side.x), 1e6);
  const left = new Vector3(0, 1, 0).applyAxisAngle(UP, yaw);
  const width = across.clone().sub(back).dot(left);
  const centre = back.clone().lerp(front, 0.5);
  centre.addScaledVector(left, width / 2);
  return cuboid(centre, new Vector3(side.length(), Math.abs(width), 0), yaw);
}
