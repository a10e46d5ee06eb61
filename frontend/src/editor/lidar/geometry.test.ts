import { Vector2 } from "three";
import { describe, expect, test } from "vitest";

import { boxFromShape } from "../model/shape";
import { nudged, stretched } from "./actions";
import { flipped, footprint, quarterTurned, resized, withSize } from "./cuboids";
import { fieldText, withField } from "./fields";
import { cameraLens, covers, lineOf, onLevel, outlineOf, pixelOf } from "./lens";
import { FROM_BEHIND, orbitLens, overview, revealing, zoomed } from "./orbit";
import { aroundTheVehicle, bestCamera, photoView } from "./photos";
import { sideLens } from "./sideViews";
import { at, block, box, camera, CAR, cloudWith, near, ROAD, SIZE } from "./testing";

const QUARTER = Math.PI / 2;
const numbers = (shape: Parameters<typeof boxFromShape>[0]) => near(boxFromShape(shape));

describe("cuboids", () => {
  const car = box(10, 5, -1, 4, 2, 1.5, QUARTER);

  test("a dragged face moves along the box's own axis, and the opposite one stays", () => {
    expect(numbers(resized(car, at(1, 0, 0), at(7, 1, 3)))).toEqual([10, 5.5, -1, 5, 2, 1.5, 1.57]);
    expect(numbers(resized(car, at(0, 1, -1), at(-1, 0, -0.5)))).toEqual([
      9.5, 5, -1.25, 4, 3, 2, 1.57,
    ]);
  });

  test("a face cannot pass the opposite one", () => {
    expect(resized(car, at(1, 0, 0), at(0, -9, 0))).toMatchObject({ length: 0.01, y: 3.005 });
  });

  test("flips and quarter turns leave the space that the box fills", () => {
    expect(numbers(flipped(car))).toEqual([10, 5, -1, 4, 2, 1.5, -1.57]);
    expect(numbers(quarterTurned(flipped(car)))).toEqual([10, 5, -1, 2, 4, 1.5, 0]);
  });

  test("a new size keeps the floor and the faces towards the sensor", () => {
    const seen = box(10, 5, -1, 2, 1, 1, 0);
    expect(numbers(withSize(seen, at(4, 2, 2), at(0, 0, 0)))).toEqual([11, 5.5, -0.5, 4, 2, 2, 0]);
    expect(numbers(withSize(seen, at(4, 2, 2), null))).toEqual([10, 5, -0.5, 4, 2, 2, 0]);
  });

  test("a footprint reaches to either side of its first edge", () => {
    const [back, front] = [at(1, 1, 0), at(1, 5, 0)];
    expect(footprint(back, front, at(3, 9, 0))).toMatchObject({ x: 2, y: 3, length: 4, width: 2 });
    expect(footprint(back, front, at(0, 2, 0))).toMatchObject({ x: 0.5, y: 3, width: 1 });
  });

  test("keys push the way that each view shows", () => {
    const push = (side: "top" | "side" | "front", dx: number, dy: number) =>
      numbers(nudged(car, sideLens(side, car, 1, SIZE), dx, dy, 10)).slice(0, 3);
    expect(push("top", 1, 0)).toEqual([10, 5.2, -1]);
    expect(push("top", 0, -1)).toEqual([9.8, 5, -1]);
    expect(push("side", 0, -1)).toEqual([10, 5, -0.8]);
    expect(push("front", 1, 0)).toEqual([9.8, 5, -1]);
    const scene = orbitLens({ ...FROM_BEHIND, azimuth: 0.3 }, SIZE);
    expect(numbers(nudged(car, scene, 0, -1, 10)).slice(0, 3)).toEqual([10.2, 5, -1]);
    expect(stretched(car, sideLens("side", car, 1, SIZE), 0, -1).height).toBe(1.52);
    expect(stretched(car, scene, -1, 0).length).toBe(3.98);
  });

  test.each([
    ["length", " 4,25 m", { length: 4.25 }],
    ["x", "−3", { x: -3 }],
    ["yaw", "270°", { yaw: -1.570796 }],
  ] as const)("%s may be typed as %s", (name, text, result) => {
    expect(withField(car, name, text)).toEqual({ ...car, ...result });
  });

  test.each(["", "four", "1,234.5", "0", "-2", "1e99", "Infinity"])(
    "a width of %j is refused",
    (text) => {
      expect(withField(car, "width", text)).toBeTypeOf("string");
    },
  );

  test("a heading is shown in degrees, between -180 and 180", () => {
    expect(fieldText({ ...car, yaw: 3 * QUARTER }, "yaw")).toBe("-90.0");
  });
});

// The expected pixels are those of the server's geometry/cameras.py.
describe("cameras", () => {
  const distorting = cameraLens(camera(0, [-0.3, 0.1, 0.01, -0.02, -0.01]));

  test("a cuboid is projected as on the server", () => {
    const { bounds } = outlineOf(cameraLens(camera()), box(10, 2, -1, 4, 2, 1.5, 0.5))!;
    expect(numbers(bounds)).toEqual([149.88, 250.22, 310.63, 352.68]);
  });

  test("a cuboid that passes the camera is cut there, and one behind it is not seen", () => {
    const lens = cameraLens(camera());
    const { x1, y1, x2, y2 } = outlineOf(lens, box(1, -1.5, -0.5, 6, 1, 0.6, 0))!.bounds;
    expect(near([x1, y1])).toEqual([445, 265]);
    expect([x2 > 640, y2 > 480]).toEqual([true, true]);
    expect(outlineOf(lens, box(-10, 0, 0, 4, 2, 1.5, 0))).toBeNull();
  });

  test("distortion bends lines, and folds nothing back into the photo", () => {
    expect(near(pixelOf(distorting, at(10, -4, -2))!)).toEqual([504.38, 334.19]);
    expect(pixelOf(distorting, at(1, -9, 0))!.distanceTo({ x: 1005.41, y: 265.99 })).toBeLessThan(
      0.2,
    );
    const heights = lineOf(distorting, at(10, 5, 4), at(10, -5, 4)).map(({ y }) => y);
    expect(heights[0]! - Math.min(...heights)).toBeGreaterThan(5);
  });

  test("a box is hit within its outline, not within its bounds", () => {
    const above = orbitLens({ ...FROM_BEHIND, distance: 20, pitch: QUARTER }, SIZE);
    const outline = outlineOf(above, box(0, 0, 0, 8, 1, 1, QUARTER / 2))!;
    const hit = (x: number, y: number) => covers(outline, pixelOf(above, at(x, y, 0))!, 5);
    expect([hit(2, 2), hit(2, -2)]).toEqual([true, false]);
  });

  test("the camera that sees all of a box beats one that sees a part", () => {
    const cameras = [camera(0), camera(55), camera(180)];
    const bearing = (degrees: number) => {
      const { x, y } = new Vector2(15, 0).rotateAround(new Vector2(), (degrees * Math.PI) / 180);
      return bestCamera(cameras, box(x, y, -1, 4, 2, 1.5, 0));
    };
    expect([5, 36, 170, -90].map(bearing)).toEqual([0, 1, 2, null]);
    expect(bestCamera([], box(9, 0, 0, 1, 1, 1, 0))).toBeNull();
  });

  test("thumbnails lie as the cameras do on the vehicle", () => {
    const cameras = [0, -55, 55, 180, 110, -110].map((degrees) => camera(degrees));
    expect(aroundTheVehicle(cameras)).toEqual([2, 0, 1, 4, 3, 5]);
  });

  test("a close-up stays on the photo", () => {
    const size = { width: 320, height: 240 };
    expect(photoView(camera(), null, size)).toEqual({ scale: 0.5, x: 0, y: 0 });
    expect(photoView(camera(), box(40, 25, 0, 1, 1, 2, 0), size)).toMatchObject({ scale: 3, x: 0 });
  });
});

describe("the scene's view", () => {
  test("zooming keeps the ground under the pointer", () => {
    const pixel = new Vector2(600, 400);
    const before = onLevel(orbitLens(FROM_BEHIND, SIZE), pixel, 0)!;
    const after = orbitLens(zoomed(FROM_BEHIND, 2, pixel, SIZE), SIZE);
    expect(near(pixelOf(after, before)!)).toEqual([600, 400]);
  });

  test.each([
    ["around the sensor", cloudWith([...ROAD, ...CAR])],
    ["in UTM", cloudWith([...ROAD, ...CAR], [500_000, 5_400_000, 300])],
    ["with a stray point", cloudWith([...ROAD, [9000, 0, 0]])],
    [
      "of a few centimetres",
      cloudWith(block([0, 0, -1.5], [0.06, 0.06, -1.44], 0.01), [3000, 0, 0]),
    ],
  ])("a scan %s opens well framed", (_, cloud) => {
    const lens = orbitLens(overview(FROM_BEHIND, cloud.survey, [], SIZE), SIZE);
    const pixels = [...cloud.order].flatMap((index) => pixelOf(lens, cloud.place(index)) ?? []);
    const xs = pixels.filter(({ x, y }) => x > 0 && x < 800 && y > 0 && y < 600).map(({ x }) => x);
    expect(xs.length / cloud.scan.count).toBeGreaterThan(0.9);
    expect(Math.max(...xs) - Math.min(...xs)).toBeGreaterThan(250);
  });

  test("a single point is framed too", () => {
    const cloud = cloudWith([[5, 5, 5]]);
    const lens = orbitLens(overview(FROM_BEHIND, cloud.survey, [], SIZE), SIZE);
    expect(outlineOf(lens, box(5, 5, 5, 0.01, 0.01, 0.01, 0))).not.toBeNull();
  });

  test("the view moves only for a box that cannot be judged in it", () => {
    const far = [box(90, 30, 0, 0.6, 0.6, 1.8, 0)];
    const closer = revealing(FROM_BEHIND, far, SIZE);
    expect(closer.target).toEqual(at(90, 30, 0));
    expect(revealing(closer, far, SIZE)).toBe(closer);
  });
});
