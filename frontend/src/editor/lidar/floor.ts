import { Vector2, Vector3 } from "three";

import type { Pen } from "../image/paint";
import type { Cloud } from "./Cloud";
import { cameraLens, lineOf, pixelOf, rayThrough, type Camera, type Lens } from "./lens";
import { fill, GUIDE, path, stroke } from "./strokes";

/** Under the points: rings that give the scale, the sensor, and what the camera in front sees. */
export function drawFloor(pen: Pen, lens: Lens, { survey }: Cloud, camera?: Camera): void {
  const { sensor, reach, centre } = survey;
  if (!sensor) return;
  const onFloor = (x: number, y: number) => new Vector3(x, y, centre.z);
  const step = [1, 2, 5, 10, 20, 50].find((metres) => reach / metres <= 5) ?? 100;
  for (let radius = step; radius <= Math.min(reach + step / 2, 5 * step); radius += step) {
    const at = (angle: number) => onFloor(radius * Math.cos(angle), radius * Math.sin(angle));
    const ring = Array.from({ length: 97 }, (_, i) => at((i * Math.PI) / 48));
    stroke(pen, path(lens, ring), { color: "#232838", width: 1 });
    const label = pixelOf(lens, at(-0.9));
    pen.fillStyle = "#565e78";
    if (label) pen.fillText(`${radius} m`, label.x + 4, label.y);
  }
  const size = Math.min(reach / 40, 1.2);
  const arrow = [
    [1, 0],
    [-0.8, 0.7],
    [-0.4, 0],
    [-0.8, -0.7],
    [1, 0],
  ] as const;
  const corners = arrow.map(([x, y]) => onFloor(size * x, size * y));
  fill(pen, path(lens, corners).flat(), GUIDE, 0.8);
  if (!camera) return;
  for (const x of [0, camera.width]) {
    const ray = rayThrough(cameraLens(camera), new Vector2(x, camera.height / 2));
    const [from, to] = [ray.origin, ray.at(reach, new Vector3())];
    const border = lineOf(lens, onFloor(from.x, from.y), onFloor(to.x, to.y));
    stroke(pen, [border], { color: GUIDE, width: 1, opacity: 0.35 });
  }
}
