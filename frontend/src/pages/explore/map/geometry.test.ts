import { expect, test } from "vitest";

import { fit, inside, nearest, onScreen, spread, zoom, type Position } from "./geometry";
import { pointOf, readPoints } from "./points";

const VIEW = { scale: 100, left: 0, top: 0, width: 100, height: 100 };

function pointsAt(...places: Position[]) {
  const points = readPoints(new ArrayBuffer(25 * places.length));
  places.forEach(([x, y], point) => {
    points.x[point] = x / 100;
    points.y[point] = y / 100;
    points.frameIds[point] = 10 + (point >> 1);
    points.cameras[point] = point % 2;
  });
  return points;
}

test("a lasso leaves out its notch, and may run past the edge", () => {
  const points = pointsAt([10, 50], [50, 20], [90, 50], [50, 90], [50, 150]);
  // prettier-ignore
  const horseshoe: Position[] = [
    [-5, -5], [30, -5], [30, 70], [70, 70], [70, 10], [120, 10], [120, 200], [-5, 200],
  ];
  expect(inside(points, VIEW, horseshoe)).toEqual([0, 2, 3]);
});

test("zooming keeps the point under the pointer", () => {
  const zoomed = zoom(VIEW, [25, 75], 8, 1);
  expect(onScreen(pointsAt([25, 75]), zoomed, 0)).toEqual([25, 75]);
  expect(nearest(pointsAt([27, 75], [25, 76]), zoomed, [25, 75], 10)).toBe(1);
  expect(nearest(pointsAt([27, 75]), zoomed, [25, 75], 10)).toBe(-1);
});

test("a single point is shown in the middle", () => {
  const points = pointsAt([25, 75]);
  expect(onScreen(points, fit(points, [0], VIEW, 400), 0)).toEqual([50, 50]);
});

test("photos are given to points in view that have room", () => {
  const points = pointsAt([18, 18], [22, 22], [60, 18], [140, 18]);
  expect(spread(points, VIEW, [0, 1, 2, 3], 20)).toEqual({ kept: [0, 2], inView: 3 });
});

test("an image is found by its frame and camera", () => {
  const points = pointsAt([0, 0], [0, 0], [0, 0], [0, 0], [0, 0]);
  expect(pointOf(points, { frame_id: 11, camera: 1 })).toBe(3);
  expect(pointOf(points, { frame_id: 12, camera: 1 })).toBe(-1);
});
