import { Vector2 } from "three";
import { shallow } from "zustand/shallow";

import { TAG_FONT, type Pen } from "../image/paint";
import { wholeRect, type Size } from "../image/viewport";
import { rect, type Rect } from "../model/shape";
import type { Role } from "./Views";

const LAYERS = ["points", "lit", "resting", "active"] as const;
type Layer = (typeof LAYERS)[number];

/** Finer than this costs time and shows nothing more. */
const MAX_PIXEL_RATIO = 2;

/** One view's element, and its canvases: a drag draws only on `lit` and `active`. */
export class Pane {
  size: Size;
  /** Nothing is drawn outside these, such as beside a photo. */
  bounds: Rect | null = null;
  private readonly pens = new Map<Layer, Pen>();
  private readonly drawnFrom = new Map<Layer, { inputs: unknown[]; sketch: boolean }>();

  constructor(
    readonly element: HTMLElement,
    readonly role: Role,
  ) {
    for (const layer of LAYERS) {
      this.pens.set(layer, element.appendChild(document.createElement("canvas")).getContext("2d")!);
    }
    this.size = this.measure();
  }

  measure(): Size {
    return (this.size = { width: this.element.clientWidth, height: this.element.clientHeight });
  }

  /** The part of the bounds that is in view. */
  get canvas(): Rect {
    const { width, height } = this.size;
    const { x1, y1, x2, y2 } = this.bounds ?? wholeRect(this.size);
    return rect(Math.max(x1, 0), Math.max(y1, 0), Math.min(x2, width), Math.min(y2, height));
  }

  locate({ clientX, clientY }: MouseEvent): Vector2 {
    const { left, top } = this.element.getBoundingClientRect();
    return new Vector2(clientX - left, clientY - top);
  }

  /** Has everything drawn afresh next time. */
  forget(): void {
    this.drawnFrom.clear();
  }

  clear(): void {
    for (const layer of LAYERS) this.update(layer, [], () => delete this.element.dataset.lens);
  }

  /** Draws a layer again if what it is drawn from has changed, or to complete a `sketch`. */
  update(layer: Layer, from: readonly unknown[], draw: (pen: Pen) => void, sketch = false): void {
    const ratio = Math.min(devicePixelRatio, MAX_PIXEL_RATIO);
    const width = Math.round(this.size.width * ratio);
    const height = Math.round(this.size.height * ratio);
    const [inputs, before] = [[width, height, ...from], this.drawnFrom.get(layer)];
    if (before && shallow(inputs, before.inputs) && (sketch || !before.sketch)) return;
    this.drawnFrom.set(layer, { inputs, sketch });

    const pen = this.pens.get(layer)!;
    if (pen.canvas.width !== width || pen.canvas.height !== height) {
      Object.assign(pen.canvas, { width, height });
    }
    pen.clearRect(0, 0, width, height);
    pen.save();
    pen.scale(width / this.size.width, height / this.size.height);
    Object.assign(pen, { font: TAG_FONT, lineJoin: "round" });
    if (this.bounds) {
      const { x1, y1, x2, y2 } = this.bounds;
      pen.beginPath();
      pen.rect(x1, y1, x2 - x1, y2 - y1);
      pen.clip();
    }
    draw(pen);
    pen.restore();
  }
}
