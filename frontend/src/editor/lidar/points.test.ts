import { describe, expect, test } from "vitest";

import { boxFromShape } from "../model/shape";
import { Cloud } from "./Cloud";
import { pointAt, raised, shrunk } from "./fitting";
import { pixelOf } from "./lens";
import { FROM_BEHIND, orbitLens } from "./orbit";
import { readScan } from "./scan";
import { at, block, box, CAR, cloudWith, GROUND, near, ROAD, SIZE } from "./testing";

describe("a packed scan", () => {
  // Three points in UTM and two dropped ones, from the server's formats/scan_packing.py.
  const PACKED =
    "AQAAAAMAAAACAAAAAQAAAAAAAACAhB5BAAAAAHCZVEEAAAAAAAA+QPyp8dJNYnA/" +
    "fANkABQZAAAAAAAA+la5AMIkAAABAAAAAO7hAAIEAAAAAAAAAP+BAEv/";
  const { buffer } = Uint8Array.from(atob(PACKED), (letter) => letter.charCodeAt(0));

  test("keeps far-off points to within millimetres", () => {
    const scan = readScan(buffer)!;
    expect([scan.count, scan.dropped]).toEqual([3, 2]);
    expect(near(new Cloud(scan).place(0))).toEqual([500_000.25, 5_400_000.5, 30]);
    expect(near(new Cloud(scan).place(1))).toEqual([499_990, 5_400_100, 31.5]);
    expect([...scan.heights, ...scan.intensities!]).toEqual([0, 75, 255, 0, 255, 129]);
  });

  test("is refused when cut short", () => {
    expect([readScan(buffer.slice(0, 60)), readScan(buffer.slice(0, 9))]).toEqual([null, null]);
  });
});

describe("the grid", () => {
  test("finds exactly the points in a turned box, also outside the bulk and in a large scan", () => {
    const points = [...block([-30, -30, 0], [30, 30, 0], 0.1), [500, 0, 0] as const];
    const cloud = cloudWith(points);
    const inside = points.filter(
      ([x, y]) => Math.abs(x + y) < 7.0711 / 2 && Math.abs(x - y) < 1.45,
    );
    expect(cloud.countInside(box(0, 0, 0, 5, 1.45 * Math.SQRT2, 1, Math.PI / 4))).toBe(
      inside.length,
    );
    expect(cloud.countInside(box(500, 0, 0, 1, 1, 1, 0))).toBe(1);
    expect(new Set(cloud.order).size).toBe(points.length);
    expect(cloud.everything(true)[0]!.count / 300_000).toBeCloseTo(1, 2);
  });
});

describe("fitting", () => {
  const crown = block([9, -1, 2], [11, 1, 3], 0.5);
  const cloud = cloudWith([...ROAD, ...CAR, ...crown]);
  const loose = box(10, 0.2, -0.6, 6, 3, 2.2, 0);

  test("shrinking ignores the ground, and leaves the box standing on it", () => {
    expect(near(boxFromShape(shrunk(cloud, loose)!), 1)).toEqual([10, 0, -0.7, 4, 2, 1.5, 0]);
  });

  test("shrinking twice loses no points", () => {
    const once = shrunk(cloud, { ...loose, yaw: 0.1 })!;
    expect(near(boxFromShape(shrunk(cloud, once)!))).toEqual(near(boxFromShape(once)));
  });

  test("one face can be shrunk alone, the floor too", () => {
    expect(near(boxFromShape(shrunk(cloud, loose, at(1, 0, 0))!))).toEqual([
      9.5, 0.2, -0.6, 5, 3, 2.2, 0,
    ]);
    expect(shrunk(cloud, loose, at(0, 0, -1))!.height).toBeCloseTo(1.7, 1);
  });

  test("a box with nothing but ground in it is not shrunk", () => {
    expect(shrunk(cloud, { ...loose, x: -10 })).toBeNull();
  });

  test("a footprint rises to the roof, not to the tree above; over nothing, to the usual height", () => {
    const flat = box(10, 0, 7, 4.4, 2.2, 0.01, 0);
    expect(near(boxFromShape(raised(cloud, flat, 1.8)), 1)).toEqual([
      10, 0, -0.7, 4.4, 2.2, 1.5, 0,
    ]);
    expect(raised(cloud, { ...flat, x: -10 }, 1.8)).toMatchObject({ height: 1.8, z: GROUND + 0.9 });
  });

  test("a click beside an object means the object, and one in the sky means nothing", () => {
    const lens = orbitLens(FROM_BEHIND, SIZE);
    expect(pointAt(cloud, lens, pixelOf(lens, at(9, -1.6, GROUND))!)!.z).toBeGreaterThan(GROUND);
    expect(pointAt(cloud, lens, pixelOf(lens, at(90, 0, 0))!)).toBeNull();
  });
});
