import type { Vector3 } from "three";

import type { Pen } from "../image/paint";
import { boxFromShape } from "../model/shape";
import { display } from "./display";
import { drawFloor } from "./floor";
import { lensKey } from "./lens";
import type { Pane } from "./Pane";
import { litBoxes, litPasses, restingPasses } from "./passes";
import { PointPainter } from "./PointPainter";
import { drawActive, drawPointerMarks, drawResting, restingItems, type Scene } from "./render";
import type { Views } from "./Views";

/** What all views are drawn from. */
export interface Moment extends Pick<Scene, "state" | "gesture" | "usualHeight"> {
  /** The view in which the gesture goes on. */
  readonly worked: Pane | null;
  /** Where a click awaits its box. */
  readonly fitting: readonly Vector3[];
}

/** How long all must be still before a very large scan is drawn in full. */
const STILL_MS = 250;

/** Draws on demand, and then only the layers of the views that have changed. */
export class Painter {
  private readonly points = PointPainter.create(() => this.requestAll());
  private frame: number | null = null;
  private stillness: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly views: Views,
    private readonly panes: ReadonlySet<Pane>,
    private readonly moment: () => Moment,
    private readonly onPainted: () => void,
  ) {}

  get hasWebGl(): boolean {
    return this.points !== null;
  }

  destroy(): void {
    if (this.frame !== null) cancelAnimationFrame(this.frame);
    clearTimeout(this.stillness);
    this.points?.destroy();
  }

  request(): void {
    this.frame ??= requestAnimationFrame(() => this.paint(false));
  }

  requestAll(): void {
    for (const pane of this.panes) pane.forget();
    this.request();
  }

  /** At once, for a view that was resized and would otherwise flash up stretched. */
  paint(inFull: boolean): void {
    if (this.frame !== null) cancelAnimationFrame(this.frame);
    this.frame = null;
    const { cloud } = this.views.state.getState();
    const moment = this.moment();
    this.points?.load(cloud);
    for (const pane of this.panes) this.paintPane(pane, moment, inFull || !cloud?.large);
    this.onPainted();
    clearTimeout(this.stillness);
    if (cloud?.large && !inFull && moment.gesture.kind === "idle") {
      this.stillness = setTimeout(() => this.paint(true), STILL_MS);
    }
  }

  private paintPane(pane: Pane, moment: Moment, inFull: boolean): void {
    const { role } = pane;
    const { picture, cloud, front } = this.views.state.getState();
    const lens = this.views.lens(role, pane.size);
    if (!lens) return pane.clear();
    pane.bounds = this.views.photoBounds(role, pane.size);
    const { state, gesture, fitting } = moment;
    const scene = { ...moment, role, lens, cloud, canvas: pane.canvas };
    const looks = display.getState();
    const seen = [lensKey(lens), picture];

    const tinted = role === "scene" ? [front, state.classes, ...restingItems(state)] : [];
    const drawPoints = (pen: Pen) => {
      this.drawBackdrop(pen, pane, scene);
      if (cloud) this.points?.paint(pen, lens, restingPasses(scene, cloud, looks, !inFull));
    };
    const drawnFrom = [...seen, looks, this.views.cameraOf(role), ...tinted];
    pane.update("points", drawnFrom, drawPoints, !inFull);
    pane.update("lit", [...seen, looks, litBoxes(scene).map(boxFromShape).join()], (pen) => {
      if (cloud) this.points?.paint(pen, lens, litPasses(scene, cloud, looks));
    });
    const { hovered, hoveredDetector, ...unhovered } = state;
    pane.update("resting", [...seen, ...Object.values(unhovered)], (pen) =>
      drawResting(pen, scene),
    );
    const worked = pane === moment.worked;
    const shapesBoxes = !["pressed", "steering", "enclosing", "idle"].includes(gesture.kind);
    pane.update("active", [...seen, state, (worked || shapesBoxes) && gesture, fitting], (pen) => {
      drawActive(pen, scene);
      if (worked) drawPointerMarks(pen, scene, fitting);
      // Browser tests read here where things are on screen.
      const { eyeFromScan, pixelsFromEye, flat } = lens;
      pane.element.dataset.lens = JSON.stringify([
        eyeFromScan.elements,
        pixelsFromEye.elements,
        flat,
      ]);
    });
  }

  private drawBackdrop(pen: Pen, { role, bounds }: Pane, { lens, cloud }: Scene): void {
    const { picture, front } = this.views.state.getState();
    if (role === "scene" && cloud)
      return drawFloor(pen, lens, cloud, picture?.frame.cameras[front]);
    const photo = picture?.cameraPhotos[this.views.cameraOf(role) ?? -1];
    if (!photo || !bounds) return;
    const { x1, y1, x2, y2 } = bounds;
    pen.imageSmoothingQuality = x2 - x1 < photo.width / 2 ? "medium" : "low";
    pen.drawImage(photo, x1, y1, x2 - x1, y2 - y1);
  }
}
