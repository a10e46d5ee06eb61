/** Which points each view shows, and how. */

import { MathUtils } from "three";

import { itemLook } from "../model/classes";
import { asCuboid } from "../model/shape";
import type { Cloud } from "./Cloud";
import type { Display } from "./display";
import { eyeOf } from "./lens";
import type { Pass } from "./PointPainter";
import { activeItems, restingItems, type Scene } from "./render";
import { drawnBox } from "./tools";

const SELECTED = "#ffe066";

const showsPoints = ({ role }: Scene, { overlay }: Display) =>
  typeof role !== "number" && (role !== "photo" || overlay);

function sizeIn({ role, lens }: Scene, { pointSize }: Display): number {
  if (role !== "photo") return pointSize + (lens.flat ? 1 : 0);
  // On a small photo, points of the usual size would cover all that they are checked against.
  return pointSize * MathUtils.clamp(lens.pixelsFromEye.elements[0] / 900, 0.6, 1.6);
}

/** The points that no drag changes. A `sketch` leaves most of a very large scan out. */
export function restingPasses(
  scene: Scene,
  cloud: Cloud,
  display: Display,
  sketch: boolean,
): Pass[] {
  const { state, role, lens } = scene;
  if (!showsPoints(scene, display)) return [];
  const size = sizeIn(scene, display);
  const { hideGround, colouring } = display;
  if (lens.flat) {
    const extent = Math.hypot(lens.width, lens.height) / 2 / lens.pixelsFromEye.elements[0];
    const runs = cloud.around(eyeOf(lens), extent + lens.far, sketch);
    // From the side the ground hides nothing, and shows where the floor belongs.
    return [
      { runs, size, look: colouring, strength: 0.9, hideGround: hideGround && role === "top" },
    ];
  }
  const runs = cloud.everything(sketch);
  if (role === "photo") return [{ runs, size, look: "distance", hideGround }];
  const tints = restingItems(state).flatMap((item) => {
    const box = asCuboid(item.shape);
    const look = { box, color: itemLook(state.classes, item).color };
    return item.ignore
      ? []
      : { runs: cloud.near(box, sketch), size, grows: true, look, hideGround: true };
  });
  return [{ runs, size, grows: true, look: colouring, hideGround }, ...tints];
}

/** The boxes whose points are lit: those selected, and one being drawn. */
export function litBoxes(scene: Scene) {
  const drawn = drawnBox(scene.gesture, scene);
  const active = activeItems(scene.state, scene.gesture).map(({ shape }) => asCuboid(shape));
  return drawn ? [...active, drawn] : active;
}

export function litPasses(scene: Scene, cloud: Cloud, display: Display): Pass[] {
  if (!showsPoints(scene, display)) return [];
  const size = sizeIn(scene, display) + 0.5;
  const hideGround = display.hideGround && scene.role !== "side" && scene.role !== "front";
  return litBoxes(scene).map((box) => {
    // On a photo, yellow stands for a distance.
    const look = { box, color: scene.role === "photo" ? "#ffffff" : SELECTED };
    return { runs: cloud.near(box), size, grows: scene.role === "scene", look, hideGround };
  });
}
