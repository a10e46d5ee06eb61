/** Which camera shows a box best, and which part of its photo. */

import { MathUtils, Vector2 } from "three";

import { area } from "../image/rects";
import type { Size, Viewport } from "../image/viewport";
import { rect, type Cuboid, type Rect } from "../model/shape";
import { cameraLens, outlineOf, rayThrough, type Camera } from "./lens";

/** Closer than this a photo is a blur. */
const MAX_CLOSE_UP = 3;
const MAX_SCALE = 16;
/** How much of the view a box fills in a close-up. */
const SHARE = 0.55;

/** The part of the box's image that lies on the photo, and how much of it that is. */
function sighting(camera: Camera, box: Cuboid): { bounds: Rect; share: number } | null {
  const whole = outlineOf(cameraLens(camera), box)?.bounds;
  if (!whole) return null;
  const [x2, y2] = [Math.min(whole.x2, camera.width), Math.min(whole.y2, camera.height)];
  const bounds = rect(Math.max(whole.x1, 0), Math.max(whole.y1, 0), x2, y2);
  return { bounds, share: area(bounds) / area(whole) };
}

/** The camera that sees most of the box and, of those that see all, the largest. Null if none. */
export function bestCamera(cameras: readonly Camera[], box: Cuboid): number | null {
  const scores = cameras.map((camera) => {
    const seen = sighting(camera, box);
    return seen ? seen.share ** 4 * Math.sqrt(area(seen.bounds)) : 0;
  });
  const best = Math.max(0, ...scores);
  return best > 0 ? scores.indexOf(best) : null;
}

export const sees = (camera: Camera, box: Cuboid) => sighting(camera, box) !== null;

/** The cameras' numbers in two rows, each from left to right: those that look ahead come first. */
export function aroundTheVehicle(cameras: readonly Camera[]): number[] {
  const facing = cameras.map((camera, index) => {
    const middle = new Vector2(camera.width / 2, camera.height / 2);
    return { index, ...rayThrough(cameraLens(camera), middle).direction };
  });
  const aheadFirst = facing.sort((a, b) => b.x - a.x);
  const rows = [aheadFirst.splice(0, thumbnailColumns(cameras.length)), aheadFirst];
  return rows.flatMap((row) => row.sort((a, b) => b.y - a.y)).map(({ index }) => index);
}

export const thumbnailColumns = (count: number) => (count < 4 ? count : Math.ceil(count / 2));

const wholeScale = (photo: Size, size: Size) =>
  Math.min(size.width / photo.width, size.height / photo.height);

/** No smaller than fits, and with no gap at a border that the photo could fill. */
export function keptOnPhoto(view: Viewport, photo: Size, size: Size): Viewport {
  const scale = limitedScale(view.scale, photo, size);
  const kept = (offset: number, spare: number) =>
    spare >= 0 ? spare / 2 : MathUtils.clamp(offset, spare, 0);
  const x = kept(view.x, size.width - photo.width * scale);
  return { scale, x, y: kept(view.y, size.height - photo.height * scale) };
}

export const limitedScale = (scale: number, photo: Size, size: Size) =>
  Math.max(Math.min(scale, MAX_SCALE), wholeScale(photo, size));

/** The box with its surroundings, or the whole photo if there is no box on it. */
export function photoView(camera: Camera, box: Cuboid | null, size: Size): Viewport {
  const bounds = box && sighting(camera, box)?.bounds;
  if (!bounds) return keptOnPhoto({ scale: 0, x: 0, y: 0 }, camera, size);
  const extent = { width: bounds.x2 - bounds.x1, height: bounds.y2 - bounds.y1 };
  const wanted = Math.min(SHARE * wholeScale(extent, size), MAX_CLOSE_UP);
  const scale = limitedScale(wanted, camera, size);
  const x = (size.width - (bounds.x1 + bounds.x2) * scale) / 2;
  const y = (size.height - (bounds.y1 + bounds.y2) * scale) / 2;
  return keptOnPhoto({ scale, x, y }, camera, size);
}
