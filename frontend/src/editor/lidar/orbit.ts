/** The perspective view: an eye that circles a target. */

import { Box2, Box3, MathUtils, Vector2, Vector3 } from "three";

import type { Size } from "../image/viewport";
import type { Cuboid } from "../model/shape";
import type { Survey } from "./Cloud";
import { centreOf, radiusOf } from "./cuboids";
import { centred, eyeAt, onLevel, outlineOf, pixelOf, type Lens } from "./lens";

export interface Orbit {
  readonly target: Vector3;
  readonly distance: number;
  /** Where the eye faces, anticlockwise from x. */
  readonly azimuth: number;
  /** How steeply it looks down. */
  readonly pitch: number;
}

export const FROM_ABOVE = Math.PI / 2;
export const FROM_BEHIND: Orbit = { target: new Vector3(), distance: 60, azimuth: 0, pitch: 0.62 };

/** In lengths of the view's shorter side. */
const FOCAL_LENGTH = 1.2;
/** How much of the view the things that are framed may fill. */
const FILLED = 0.82;
const RADIANS_PER_PIXEL = 0.006;
/** A box that is smaller on screen is too small to judge. */
const LEGIBLE_PIXELS = 44;

const focalLength = ({ width, height }: Size) => FOCAL_LENGTH * Math.min(width, height);
const ahead = ({ azimuth }: Orbit) => new Vector3(Math.cos(azimuth), Math.sin(azimuth), 0);
const rightOf = ({ azimuth }: Orbit) => new Vector3(Math.sin(azimuth), -Math.cos(azimuth), 0);

export function orbitLens(orbit: Orbit, { width, height }: Size): Lens {
  const { target, distance, pitch } = orbit;
  const forward = ahead(orbit).multiplyScalar(Math.cos(pitch)).setZ(-Math.sin(pitch));
  const right = rightOf(orbit);
  const eye = target.clone().addScaledVector(forward, -distance);
  return {
    width,
    height,
    eyeFromScan: eyeAt(eye, right, forward.cross(right)),
    pixelsFromEye: centred({ width, height }, focalLength({ width, height })),
    flat: false,
    near: distance / 100,
    far: Infinity,
    distortion: null,
  };
}

export function circled(orbit: Orbit, by: Vector2): Orbit {
  const pitch = MathUtils.clamp(orbit.pitch + by.y * RADIANS_PER_PIXEL, -0.2, FROM_ABOVE);
  return { ...orbit, azimuth: orbit.azimuth - by.x * RADIANS_PER_PIXEL, pitch };
}

/** Slides over the ground, so that the target never ends up in the air or under the road. */
export function panned(orbit: Orbit, by: Vector2, size: Size): Orbit {
  const metresPerPixel = orbit.distance / focalLength(size);
  const foreshortening = Math.max(Math.sin(orbit.pitch), 0.3);
  const target = orbit.target
    .clone()
    .addScaledVector(rightOf(orbit), -by.x * metresPerPixel)
    .addScaledVector(ahead(orbit), (by.y * metresPerPixel) / foreshortening);
  return { ...orbit, target };
}

/** Zooms while the ground stays still under `pixel`. */
export function zoomed(orbit: Orbit, factor: number, pixel: Vector2 | null, size: Size): Orbit {
  const distance = MathUtils.clamp(orbit.distance / factor, 0.02, 1e5);
  const anchor = pixel && onLevel(orbitLens(orbit, size), pixel, orbit.target.z);
  const target = orbit.target.clone().lerp(anchor ?? orbit.target, 1 - distance / orbit.distance);
  return { ...orbit, target, distance };
}

/** Backs away from `distance` until every place is in view. */
function showing(start: Orbit, places: readonly Vector3[], distance: number, size: Size): Orbit {
  const target = new Box3().setFromPoints([...places]).getCenter(new Vector3());
  const middle = new Vector2(size.width / 2, size.height / 2);
  const room = new Box2().setFromCenterAndSize(middle, middle.clone().multiplyScalar(2 * FILLED));
  let orbit = { ...start, target, distance };
  for (let tries = 0; tries < 300; tries++) {
    const lens = orbitLens(orbit, size);
    const pixels = places.flatMap((place) => pixelOf(lens, place) ?? []);
    const bounds = new Box2().setFromPoints(pixels);
    if (pixels.length === places.length) {
      if (room.containsBox(bounds)) break;
      // Near things take more room than far ones, so the middle on screen is not that in the scan.
      const astray = middle.clone().sub(bounds.getCenter(new Vector2()));
      orbit = panned(orbit, astray.multiplyScalar(0.3).clampLength(0, middle.y / 4), size);
    }
    orbit = { ...orbit, distance: orbit.distance * 1.04 };
  }
  return orbit;
}

/** The bulk of the points, and the boxes among them. */
export function overview(orbit: Orbit, survey: Survey, boxes: readonly Cuboid[], size: Size) {
  const { centre, radius, reach, high } = survey;
  const among = boxes.map(centreOf).filter((place) => place.distanceTo(centre) < 2 * reach);
  const rim = [0, 1, 2, 3].map((quarter) =>
    ahead({ ...orbit, azimuth: (quarter * Math.PI) / 2 })
      .multiplyScalar(among.length ? radius / 2 : radius)
      .add(centre),
  );
  const tops = (among.length ? [centre] : rim).map((place) => place.clone().setZ(high.z));
  return showing(orbit, [...rim, ...tops, ...among], 1.5 * radius, size);
}

export function closeUp(orbit: Orbit, boxes: readonly Cuboid[], size: Size, radii = 6): Orbit {
  return showing(orbit, boxes.map(centreOf), radii * Math.max(...boxes.map(radiusOf)), size);
}

/** The view unchanged if the boxes can be judged in it, otherwise one in which they can. */
export function revealing(orbit: Orbit, boxes: readonly Cuboid[], size: Size): Orbit {
  const lens = orbitLens(orbit, size);
  const legible = boxes.every((box) => {
    const { x1 = -1, y1 = 0, x2 = 0, y2 = 0 } = outlineOf(lens, box)?.bounds ?? {};
    const inView = x1 >= 0 && y1 >= 0 && x2 <= size.width && y2 <= size.height;
    return inView && Math.max(x2 - x1, y2 - y1) >= LEGIBLE_PIXELS;
  });
  return legible ? orbit : closeUp(orbit, boxes, size, 13);
}
