/** A scan as the server packs it. Every editor loads this file, so it must not import three.js. */

export type Vec3 = readonly [number, number, number];

export interface Scan {
  readonly count: number;
  /** Points that the file held but that had no finite place. */
  readonly dropped: number;
  /** `positions` count from here, so that 32 bits are enough even for UTM coordinates. */
  readonly origin: Vec3;
  /** x, y and z of each point. */
  readonly positions: Float32Array;
  /** 0 to 255; null if the file has none. */
  readonly intensities: Uint8Array | null;
  /** Above the ground, in steps of `HEIGHT_STEP`. */
  readonly heights: Uint8Array;
}

export const HEIGHT_STEP = 0.02;
/** Points up to this many steps high are the ground. */
export const GROUND_STEPS = 10;

const VERSION = 1;
const HEADER_BYTES = 48;
const PLANES = 14;

/** Null if the bytes are no scan that this version can read. */
export function readScan(buffer: ArrayBuffer): Scan | null {
  if (buffer.byteLength < HEADER_BYTES) return null;
  const [version, count = 0, dropped = 0, hasIntensity] = new Uint32Array(buffer, 0, 4);
  const [x = 0, y = 0, z = 0, step = 0] = new Float64Array(buffer, 16, 4);
  if (version !== VERSION || buffer.byteLength !== HEADER_BYTES + PLANES * count) return null;
  const plane = (index: number) => new Uint8Array(buffer, HEADER_BYTES + index * count, count);

  const positions = new Float32Array(3 * count);
  for (let axis = 0; axis < 3; axis++) {
    const [a, b, c, d] = [0, 1, 2, 3].map((byte) => plane(4 * axis + byte));
    let value = 0;
    for (let i = 0; i < count; i++) {
      const zigzag = a![i]! | (b![i]! << 8) | (c![i]! << 16) | (d![i]! << 24);
      value += (zigzag >>> 1) ^ -(zigzag & 1);
      positions[3 * i + axis] = value * step;
    }
  }
  const intensities = hasIntensity ? plane(12).slice() : null;
  return { count, dropped, origin: [x, y, z], positions, intensities, heights: plane(13).slice() };
}
