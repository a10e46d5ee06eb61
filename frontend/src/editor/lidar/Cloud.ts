/** A scan's points sorted into a grid, so that work on one box touches only those near it. */

import { MathUtils, Vector3 } from "three";

import type { Cuboid } from "../model/shape";
import { boxFromScan, halvesOf } from "./cuboids";
import { GROUND_STEPS, HEIGHT_STEP, type Scan } from "./scan";

/** Where the points lie. Strays are left out. */
export interface Survey {
  /** On the ground. */
  readonly centre: Vector3;
  /** Most points are this near to the centre, and nearly all within `reach`. */
  readonly radius: number;
  readonly reach: number;
  readonly low: Vector3;
  readonly high: Vector3;
  /** The origin, if the points lie around it as they do around a sensor. */
  readonly sensor: Vector3 | null;
  /** False if all counts as ground, as in the scan of one small thing. */
  readonly hasGround: boolean;
}

/** A stretch of `Cloud.order`. */
export interface Run {
  readonly start: number;
  readonly count: number;
}

const CELLS = 64;
const SAMPLES = 3000;
/** While the view moves, no more points than this are drawn. */
const SKETCH_POINTS = 300_000;
const TOO_HIGH_TO_TELL = 255;

function quantiles(values: readonly number[], ...shares: number[]): number[] {
  const sorted = Float64Array.from(values).sort();
  return shares.map((share) => sorted[Math.round(share * (sorted.length - 1))] ?? 0);
}

const clouds = new WeakMap<Scan, Cloud>();

export function cloudOf(scan: Scan): Cloud {
  if (!clouds.has(scan)) clouds.set(scan, new Cloud(scan));
  return clouds.get(scan)!;
}

export class Cloud {
  readonly origin: Vector3;
  readonly survey: Survey;
  /** The points' numbers, cell by cell: first those of an even sketch, then the rest. */
  readonly order: Uint32Array;
  private readonly starts = new Uint32Array(2 * CELLS * CELLS + 1);

  constructor(readonly scan: Scan) {
    const { count, positions, origin } = scan;
    this.origin = new Vector3(...origin);
    this.survey = this.surveyed();

    const { starts } = this;
    const cells = new Uint16Array(count);
    const sketched = SKETCH_POINTS / count;
    const [column, row] = [this.cellAlong("x"), this.cellAlong("y")];
    for (let i = 0; i < count; i++) {
      // Not every n-th point, which would keep some of the sensor's beams and lose the others.
      const tier = (i * 0.6180339887) % 1 < sketched ? 0 : CELLS * CELLS;
      const x = positions[3 * i]! + origin[0];
      const y = positions[3 * i + 1]! + origin[1];
      cells[i] = tier + row(y) * CELLS + column(x);
      starts[cells[i]! + 1]!++;
    }
    for (let cell = 1; cell < starts.length; cell++) starts[cell]! += starts[cell - 1]!;
    const next = starts.slice();
    this.order = new Uint32Array(count);
    for (let i = 0; i < count; i++) this.order[next[cells[i]!]!++] = i;
  }

  /** Whether a sketch leaves points out. */
  get large(): boolean {
    return this.scan.count > SKETCH_POINTS;
  }

  place(index: number, into = new Vector3()): Vector3 {
    return into.fromArray(this.scan.positions, 3 * index).add(this.origin);
  }

  isGround(index: number): boolean {
    return this.survey.hasGround && this.scan.heights[index]! <= GROUND_STEPS;
  }

  everything(sketch: boolean): Run[] {
    return [{ start: 0, count: sketch ? this.starts[CELLS * CELLS]! : this.scan.count }];
  }

  /** Holds every point that is within `radius` as seen from above, and some more. */
  around({ x, y }: { x: number; y: number }, radius: number, sketch = false): Run[] {
    const [column, row] = [this.cellAlong("x"), this.cellAlong("y")];
    const runs: Run[] = [];
    for (const tier of sketch ? [0] : [0, CELLS * CELLS]) {
      for (let at = row(y - radius); at <= row(y + radius); at++) {
        const start = this.starts[tier + at * CELLS + column(x - radius)]!;
        const end = this.starts[tier + at * CELLS + column(x + radius) + 1]!;
        if (end > start) runs.push({ start, count: end - start });
      }
    }
    return runs;
  }

  near(box: Cuboid, sketch = false): Run[] {
    return this.around(box, Math.hypot(box.length, box.width) / 2, sketch);
  }

  /** Calls `visit` with each point in the box, in the box's own axes. The vector is reused. */
  eachInside(box: Cuboid, visit: (own: Vector3, index: number) => void): void {
    const [ownFromScan, halves, own] = [boxFromScan(box), halvesOf(box), new Vector3()];
    this.each(this.near(box), (index) => {
      const { x, y, z } = this.place(index, own).applyMatrix4(ownFromScan);
      if (Math.abs(x) <= halves.x && Math.abs(y) <= halves.y && Math.abs(z) <= halves.z) {
        visit(own, index);
      }
    });
  }

  countInside(box: Cuboid): number {
    let count = 0;
    this.eachInside(box, () => count++);
    return count;
  }

  /** The height of the ground at a place, as the nearest points tell it. */
  groundAt(at: { x: number; y: number }): number {
    const place = new Vector3();
    for (const radius of this.survey.hasGround ? [1, 4, 16] : []) {
      const levels: number[] = [];
      this.each(this.around(at, radius, true), (index) => {
        const { x, y, z } = this.place(index, place);
        const height = this.scan.heights[index]!;
        if (height < TOO_HIGH_TO_TELL && Math.hypot(x - at.x, y - at.y) <= radius) {
          levels.push(z - height * HEIGHT_STEP);
        }
      });
      if (levels.length >= 5) return quantiles(levels, 0.5)[0]!;
    }
    return this.survey.centre.z;
  }

  private each(runs: readonly Run[], visit: (index: number) => void): void {
    for (const { start, count } of runs) {
      for (let at = start; at < start + count; at++) visit(this.order[at]!);
    }
  }

  private cellAlong(axis: "x" | "y"): (value: number) => number {
    const low = this.survey.low[axis];
    const perMetre = CELLS / (this.survey.high[axis] - low || 1);
    return (value) => MathUtils.clamp(Math.floor((value - low) * perMetre), 0, CELLS - 1);
  }

  private surveyed(): Survey {
    const { count, heights } = this.scan;
    const taken = Math.min(count, SAMPLES);
    const picks = Array.from({ length: taken }, (_, n) => Math.floor((n * count) / taken));
    const places = picks.map((index) => this.place(index));
    const spread = (axis: "x" | "y" | "z") => {
      const values = places.map((place) => place[axis]);
      return quantiles(values, 0.01, 0.5, 0.99);
    };
    const [xs, ys, zs] = [spread("x"), spread("y"), spread("z")];
    const at = (n: number) => new Vector3(xs[n], ys[n], zs[n]);
    const [low, centre, high] = [at(0), at(1), at(2)];

    const hasGround = picks.filter((index) => heights[index]! > GROUND_STEPS).length > taken / 500;
    const levels = picks.map((index, n) => places[n]!.z - heights[index]! * HEIGHT_STEP);
    centre.z = hasGround ? quantiles(levels, 0.5)[0]! : low.z;
    const distances = places.map((place) => place.distanceTo(centre));
    const [most = 0, nearlyAll = 0] = quantiles(distances, 0.9, 0.995);
    // A lone point has no extent, and is given some to be seen in.
    const [radius, reach] = [most || nearlyAll || 1, nearlyAll || 1];
    const sensor = centre.length() < radius && reach > 3 ? new Vector3() : null;
    return { centre, radius, reach, low, high, sensor, hasGround };
  }
}
