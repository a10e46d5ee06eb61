/** What keys and buttons do to the selected cuboids. */

import { Vector3 } from "three";

import { reshapeSelection } from "../model/edits";
import { asCuboid, type Cuboid } from "../model/shape";
import type { EditorStore } from "../model/store";
import { inOwnAxes, moved, radiusOf, resized, UP } from "./cuboids";
import { directionOf, type Lens } from "./lens";

/** In metres, for anything from a traffic cone up. */
const STEP = 0.02;

export function reshapeCuboids(
  store: EditorStore,
  label: string,
  reshape: (box: Cuboid) => Cuboid,
  run: string | null = null,
): void {
  reshapeSelection(store, label, (shape) => reshape(asCuboid(shape)), run);
}

/** The box's own axis that the view shows most nearly as `dx` to the right and `dy` down. */
function ownAxis(box: Cuboid, lens: Lens, dx: number, dy: number): Vector3 {
  if (lens.flat) return inOwnAxes(box, directionOf(lens, dx, dy)).round();
  // With perspective, up is away over the ground.
  const right = inOwnAxes(box, directionOf(lens, 1, 0));
  const quarters = Math.round(Math.atan2(right.y, right.x) / (Math.PI / 2));
  return new Vector3(dx, -dy, 0).applyAxisAngle(UP, (quarters * Math.PI) / 2).round();
}

function stepAlong(box: Cuboid, axis: Vector3, steps: number): Vector3 {
  const metres = Math.min(STEP, radiusOf(box) / 15) * steps;
  return axis.clone().applyAxisAngle(UP, box.yaw).multiplyScalar(metres);
}

export function nudged(box: Cuboid, lens: Lens, dx: number, dy: number, steps: number): Cuboid {
  return moved(box, stepAlong(box, ownAxis(box, lens, dx, dy), steps));
}

/** Moves the face that the view shows on the right, or at the top. */
export function stretched(box: Cuboid, lens: Lens, dx: number, dy: number): Cuboid {
  const face = ownAxis(box, lens, Math.abs(dx), -Math.abs(dy));
  return resized(box, face, stepAlong(box, face, dx - dy));
}
