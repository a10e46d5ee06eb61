/** The map's images as parallel arrays; `GET /map/points` in docs/selection.md gives the layout. */
export interface Points {
  length: number;
  frameIds: Float64Array;
  /** Both axes share one scale, and the longer one runs from 0 to 1. */
  x: Float32Array;
  y: Float32Array;
  /** Numbered by size, the largest first. */
  clusters: Int32Array;
  /** The group of near-duplicates, or -1. */
  duplicates: Int32Array;
  cameras: Uint8Array;
}

export interface ImageKey {
  frame_id: number;
  camera: number;
}

const BYTES_PER_POINT = 25;

export function readPoints(buffer: ArrayBuffer): Points {
  const length = buffer.byteLength / BYTES_PER_POINT;
  return {
    length,
    frameIds: new Float64Array(buffer, 0, length),
    x: new Float32Array(buffer, 8 * length, length),
    y: new Float32Array(buffer, 12 * length, length),
    clusters: new Int32Array(buffer, 16 * length, length),
    duplicates: new Int32Array(buffer, 20 * length, length),
    cameras: new Uint8Array(buffer, 24 * length, length),
  };
}

export const keyOf = (points: Points, point: number): ImageKey => ({
  frame_id: points.frameIds[point]!,
  camera: points.cameras[point]!,
});

/** Points are sorted by frame and camera. -1 for an image that is newer than the map. */
export function pointOf({ length, frameIds, cameras }: Points, image: ImageKey): number {
  let [low, high] = [0, length - 1];
  while (low <= high) {
    const middle = (low + high) >> 1;
    const order = frameIds[middle]! - image.frame_id || cameras[middle]! - image.camera;
    if (!order) return middle;
    if (order < 0) low = middle + 1;
    else high = middle - 1;
  }
  return -1;
}

export function pointsWhere({ length }: Points, test: (point: number) => boolean): number[] {
  const found = [];
  for (let point = 0; point < length; point++) if (test(point)) found.push(point);
  return found;
}
