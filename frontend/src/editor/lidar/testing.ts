/** Builders for the lidar editor's unit tests. */

import { Vector3 } from "three";

import { asCuboid, shapeFromBox } from "../model/shape";
import { Cloud } from "./Cloud";
import type { Camera } from "./lens";
import { HEIGHT_STEP, type Vec3 } from "./scan";

export const box = (...numbers: number[]) => asCuboid(shapeFromBox(numbers));
export const at = (x: number, y: number, z: number) => new Vector3(x, y, z);

export const GROUND = -1.5;
export const SIZE = { width: 800, height: 600 };

function steps(low: number, high: number, step: number): number[] {
  return Array.from({ length: Math.round((high - low) / step) + 1 }, (_, n) => low + n * step);
}

/** Points that fill the space between two corners. */
export function block(low: Vec3, high: Vec3, step = 0.1): Vec3[] {
  const along = (axis: 0 | 1 | 2) => steps(low[axis], high[axis], step);
  return along(0).flatMap((x) => along(1).flatMap((y) => along(2).map((z) => [x, y, z] as const)));
}

export const ROAD = block([-20, -20, GROUND], [20, 20, GROUND], 0.5);
/** 4 × 2 m, from 0.3 to 1.5 m above the road. */
export const CAR = block([8, -1, GROUND + 0.3], [12, 1, 0]);

/** The points count from `origin`. */
export function cloudWith(points: readonly Vec3[], origin: Vec3 = [0, 0, 0]): Cloud {
  const heights = Uint8ClampedArray.from(points, ([, , z]) => (z - GROUND) / HEIGHT_STEP);
  return new Cloud({
    count: points.length,
    dropped: 0,
    origin,
    positions: Float32Array.from(points.flat()),
    intensities: null,
    heights: new Uint8Array(heights),
  });
}

/** At the origin, facing `degrees` to the left of straight ahead. */
export function camera(degrees = 0, distortion: number[] = []): Camera {
  const [cos, sin] = [Math.cos((degrees * Math.PI) / 180), Math.sin((degrees * Math.PI) / 180)];
  return {
    ...{ name: `${degrees}°`, media: "", width: 640, height: 480, distortion },
    // prettier-ignore
    intrinsics: [[500, 0, 320], [0, 500, 240], [0, 0, 1]],
    // prettier-ignore
    camera_from_lidar: [[sin, -cos, 0, 0], [0, 0, -1, 0], [cos, sin, 0, 0], [0, 0, 0, 1]],
  };
}

export const near = (values: Iterable<number>, digits = 2) =>
  [...values].map((value) => Number(value.toFixed(digits)) + 0);
