import type { Stage } from "../medium";
import { paste, reshapeSelection } from "../model/edits";
import { asRect, type Shape } from "../model/shape";
import { revealedShapes, type EditorState, type EditorStore } from "../model/store";
import type { Picture } from "../session/Pictures";
import { hitTest, type Hit } from "./hitTest";
import { forgetTextWidths, TAG_FONT, type Pen } from "./paint";
import { around, moved, onImage, resized } from "./rects";
import { drawActive, drawPhoto, drawRestingBoxes } from "./render";
import { drawTool, IDLE, reshaping, selectTool, type Gesture, type Pointer } from "./tools";
import * as viewport from "./viewport";
import type { ScreenPoint, Size, Viewport } from "./viewport";

interface Shown extends Size {
  readonly frameId: number;
  readonly photo: CanvasImageSource | null;
}

const LAYERS = ["photo", "resting", "active"] as const;
type Layer = (typeof LAYERS)[number];

const RESTING_INPUTS = [
  ...["items", "candidates", "evidence", "compared", "selection", "hidden", "locked"],
  ...["classes", "showCandidates", "showLabels", "answered", "comments"],
] as (keyof EditorState)[];

/** Connects the pointer, the tools and the canvases inside one element. It makes no requests. */
export class ImageStage implements Stage {
  private readonly pens: Record<Layer, Pen>;
  private readonly stale = new Set<Layer>();
  private readonly listening = new AbortController();
  private picture: Shown | null = null;
  private size: Size = { width: 0, height: 0 };
  private view: Viewport = { scale: 1, x: 0, y: 0 };
  /** The whole image is in view, and stays so when the window is resized. */
  private fitted = true;
  private gesture: Gesture = IDLE;
  private pointer: ScreenPoint | null = null;
  private hit: Hit | null = null;
  /** The last point of a pan with Space or another button, which works in the midst of any tool. */
  private grab: ScreenPoint | null = null;
  private spaceHeld = false;
  /** How many of the latest clicks in a row did no more than select. */
  private idleClicks = 0;

  constructor(
    private readonly element: HTMLElement,
    private readonly store: EditorStore,
    private readonly onZoom: (scale: number) => void,
  ) {
    const layer = () => element.appendChild(document.createElement("canvas")).getContext("2d")!;
    this.pens = { photo: layer(), resting: layer(), active: layer() };

    const { signal } = this.listening;
    element.addEventListener("pointerdown", (event) => this.onPointer("down", event), { signal });
    element.addEventListener("pointermove", (event) => this.onPointer("move", event), { signal });
    element.addEventListener("pointerup", (event) => this.onPointer("up", event), { signal });
    element.addEventListener("pointercancel", () => this.cancel(), { signal });
    element.addEventListener("pointerleave", () => this.onLeave(), { signal });
    element.addEventListener("wheel", (event) => this.onWheel(event), { signal, passive: false });
    element.addEventListener("dblclick", () => this.idleClicks >= 2 && this.fit(), { signal });
    element.addEventListener("contextmenu", (event) => event.preventDefault(), { signal });
    addEventListener("keydown", (event) => this.onSpace(event, true), { signal });
    addEventListener("keyup", (event) => this.onSpace(event, false), { signal });
    addEventListener("blur", () => (this.spaceHeld = false), { signal });

    const resizes = new ResizeObserver(() => this.onResize());
    resizes.observe(element);
    const unsubscribe = store.subscribe((state, before) => this.onState(state, before));
    signal.addEventListener("abort", () => {
      resizes.disconnect();
      unsubscribe();
      element.replaceChildren();
    });
    void Promise.allSettled([document.fonts.load(TAG_FONT)]).then(() => {
      forgetTextWidths();
      this.repaint("resting", "active");
    });
    this.onResize();
  }

  destroy(): void {
    this.listening.abort();
  }

  show({ frame, photo }: Picture, keepView = false): void {
    const sameFrame = frame.id === this.picture?.frameId;
    this.picture = { frameId: frame.id, width: frame.width ?? 1, height: frame.height ?? 1, photo };
    this.gesture = IDLE;
    if (sameFrame || (keepView && !this.fitted)) this.repaint(...LAYERS);
    else this.fit();
  }

  fit(): void {
    if (!this.picture) return;
    this.setView(this.fittedView(this.picture));
    this.fitted = true;
  }

  zoomBy(factor: number, anchor = this.centre()): void {
    if (!this.picture) return;
    const least = this.fittedView(this.picture).scale / 2;
    this.setView(viewport.zoom(this.view, anchor, factor, least));
  }

  /** Moves the selection, or its right and lower edges, by image pixels. */
  nudge(dx: number, dy: number, resize: boolean): void {
    const image = this.picture;
    if (!image) return;
    if (resize) {
      const corner = { x: "x2", y: "y2" } as const;
      const stretched = (box: Shape) => resized(asRect(box), corner, dx, dy, image);
      reshapeSelection(this.store, "resizing", stretched, "size");
    } else {
      reshapeSelection(this.store, "nudging", (box) => moved(asRect(box), dx, dy, image), "nudge");
    }
  }

  paste(): void {
    const image = this.picture;
    if (image) paste(this.store, (box) => onImage(asRect(box), image));
  }

  finishDrag(): void {
    const reshape = this.picture && reshaping(this.gesture, this.picture);
    if (!reshape) return;
    reshapeSelection(this.store, this.gesture.kind, reshape);
    this.cancel();
  }

  setBrightness(factor: number): void {
    this.pens.photo.canvas.style.filter = factor === 1 ? "" : `brightness(${factor})`;
  }

  cancel(): boolean {
    const underWay = this.gesture.kind !== "idle";
    this.gesture = IDLE;
    this.grab = null;
    this.repaint("active");
    return underWay;
  }

  private fittedView(image: Size): Viewport {
    return viewport.fit(viewport.wholeRect(image), this.size);
  }

  private centre(): ScreenPoint {
    return viewport.screenPoint(this.size.width / 2, this.size.height / 2);
  }

  private setView(view: Viewport): void {
    this.view = view;
    this.fitted = false;
    this.onZoom(view.scale);
    this.repaint(...LAYERS);
  }

  private panBy(dx: number, dy: number): void {
    this.setView({ ...this.view, x: this.view.x + dx, y: this.view.y + dy });
  }

  private locate(event: MouseEvent): ScreenPoint {
    const { left, top } = this.element.getBoundingClientRect();
    return viewport.screenPoint(event.clientX - left, event.clientY - top);
  }

  private onPointer(type: Pointer["type"], event: PointerEvent): void {
    const { picture: image, store, view } = this;
    if (!image || !event.isPrimary) return;
    const at = (this.pointer = this.locate(event));
    if (type === "down") this.element.setPointerCapture(event.pointerId);
    if (this.grab || (type === "down" && (event.button !== 0 || this.spaceHeld))) {
      if (this.grab) this.panBy(at.x - this.grab.x, at.y - this.grab.y);
      this.grab = type === "up" ? null : at;
    } else {
      const before = store.getState();
      const extend = event.shiftKey || event.ctrlKey || event.metaKey;
      const pointer = { type, at, extend, beneath: event.altKey };
      const context = { store, view, image, panBy: this.panBy.bind(this) };
      const tool = before.tool === "select" ? selectTool : drawTool;
      this.gesture = tool(this.gesture, pointer, context);
      if (type === "up") {
        const idle = before.tool === "select" && store.getState().items === before.items;
        this.idleClicks = idle && !extend && !event.altKey ? this.idleClicks + 1 : 0;
      }
      if (this.gesture.kind === "idle") this.hover(at);
    }
    if (this.gesture.kind !== "idle" || store.getState().tool !== "select") this.repaint("active");
    this.element.style.cursor = this.cursor();
  }

  private hover(at: ScreenPoint | null): void {
    const state = this.store.getState();
    this.hit =
      at && state.tool === "select" && !state.compared
        ? hitTest(state, viewport.imageFromScreen(this.view, at), this.view.scale)
        : null;
    const hovered = this.hit?.item.id ?? null;
    if (hovered !== state.hovered) this.store.setState({ hovered });
  }

  private onLeave(): void {
    if (this.gesture.kind === "idle") this.pointer = null;
    this.hover(null);
    this.repaint("active");
  }

  private onWheel(event: WheelEvent): void {
    event.preventDefault();
    this.zoomBy(viewport.wheelFactor(event), this.locate(event));
  }

  private onSpace(event: KeyboardEvent, held: boolean): void {
    if (event.code !== "Space") return;
    this.spaceHeld = held && event.target === document.body;
    this.element.style.cursor = this.cursor();
  }

  private onResize(): void {
    this.size = { width: this.element.clientWidth, height: this.element.clientHeight };
    if (this.fitted) this.fit();
    this.repaint(...LAYERS);
  }

  private onState(state: EditorState, before: EditorState): void {
    if (state.tool !== before.tool || state.frozen !== before.frozen) {
      this.gesture = IDLE;
      this.element.style.cursor = this.cursor();
    }
    if (RESTING_INPUTS.some((key) => state[key] !== before[key])) this.repaint("resting");
    this.repaint("active");
    if (state.reveal && state.reveal !== before.reveal && this.picture) {
      const shapes = revealedShapes(state).map(asRect);
      if (!shapes.length) return this.fit();
      const view = state.reveal.closeUp
        ? viewport.fit(around(shapes), this.size, 0.6)
        : viewport.reveal(this.view, around(shapes), this.size, this.picture);
      if (view !== this.view) this.setView(view);
    }
  }

  private cursor(): string {
    const { tool, locked, frozen } = this.store.getState();
    const { hit } = this;
    if (this.grab || this.gesture.kind === "panning") return "grabbing";
    if (this.spaceHeld) return "grab";
    if (tool !== "select" || this.gesture.kind === "enclosing") return "crosshair";
    if (!hit || frozen || locked.has(hit.item.id)) return "default";
    if (hit.kind !== "handle") return hit.kind === "candidate" ? "copy" : "move";
    const { x, y } = hit.handle;
    if (!x || !y) return x ? "ew-resize" : "ns-resize";
    return (x === "x1") === (y === "y1") ? "nwse-resize" : "nesw-resize";
  }

  private repaint(...layers: Layer[]): void {
    if (this.stale.size === 0) requestAnimationFrame(() => this.paint());
    for (const layer of layers) this.stale.add(layer);
  }

  private paint(): void {
    const { picture, view, size } = this;
    const layers = [...this.stale];
    this.stale.clear();
    if (!picture || this.listening.signal.aborted) return;
    const scene = { state: this.store.getState(), view, stage: size, image: picture };
    for (const layer of layers) {
      const pen = this.cleared(layer);
      if (layer === "photo") drawPhoto(pen, scene, picture.photo);
      else if (layer === "resting") drawRestingBoxes(pen, scene);
      else drawActive(pen, scene, this.gesture, this.pointer);
    }
    if (!layers.includes("photo")) return;
    // Browser tests and benchmarks read here what is on screen, and where.
    this.element.dataset.frame = String(picture.frameId);
    this.element.dataset.view = JSON.stringify(view);
  }

  private cleared(layer: Layer): Pen {
    const pen = this.pens[layer];
    const width = Math.round(this.size.width * devicePixelRatio);
    const height = Math.round(this.size.height * devicePixelRatio);
    if (pen.canvas.width !== width || pen.canvas.height !== height) {
      Object.assign(pen.canvas, { width, height });
    }
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, this.size.width, this.size.height);
    pen.globalAlpha = 1;
    pen.font = TAG_FONT;
    return pen;
  }
}
