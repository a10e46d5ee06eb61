import { fit, inside, nearest, onScreen, spread, zoom, type Position, type View } from "./geometry";
import { Painter, PHOTO_SIDE, type Scene } from "./paint";

export interface Hover {
  point: number;
  at: Position;
}

export interface MapEvents {
  onHover: (hover: Hover | null) => void;
  /** -1 for a click beside every point. */
  onClick: (point: number) => void;
  onLasso: (points: number[]) => void;
  /** The view has come to rest, and the `kept` points have room for a photo. */
  onRest: (spacing: { kept: number[]; inView: number }) => void;
}

type Gesture = { kind: "press" | "pan"; last: Position } | { kind: "lasso"; outline: Position[] };

const REACH = 10;
const CLICK_SLACK = 4;
const REST_MS = 150;
const KEY_STEP = 80;
const PAN_KEYS: Record<string, Position> = {
  ArrowLeft: [KEY_STEP, 0],
  ArrowRight: [-KEY_STEP, 0],
  ArrowUp: [0, KEY_STEP],
  ArrowDown: [0, -KEY_STEP],
};

/** Draws a scene and turns gestures into events. It makes no calls to the server. */
export class MapStage {
  drawsLasso = false;
  private readonly painter: Painter;
  private readonly listening = new AbortController();
  private readonly resizing = new ResizeObserver(() => this.resize());
  private view: View = { scale: 1, left: 0, top: 0, width: 0, height: 0 };
  private wholeScale = 1;
  private gesture: Gesture | null = null;
  private isMoving = false;
  private frame = 0;
  private restTimer = 0;

  constructor(
    private readonly canvas: HTMLCanvasElement,
    private scene: Scene,
    private readonly events: MapEvents,
  ) {
    this.painter = new Painter(canvas);
    const options = { signal: this.listening.signal, passive: false };
    canvas.addEventListener("pointerdown", (event) => this.press(event), options);
    canvas.addEventListener("pointermove", (event) => this.move(event), options);
    canvas.addEventListener("pointerup", (event) => this.release(event), options);
    canvas.addEventListener("pointercancel", () => this.endGesture(), options);
    canvas.addEventListener("pointerleave", () => events.onHover(null), options);
    canvas.addEventListener("wheel", (event) => this.wheel(event), options);
    canvas.addEventListener("keydown", (event) => this.key(event), options);
    this.resizing.observe(canvas);
    this.resize();
  }

  destroy() {
    this.listening.abort();
    this.resizing.disconnect();
    cancelAnimationFrame(this.frame);
    clearTimeout(this.restTimer);
  }

  update(change: Partial<Omit<Scene, "points">>) {
    this.scene = { ...this.scene, ...change };
    if ("highlighted" in change) this.show(this.view);
    else this.redraw();
  }

  redraw() {
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      const lasso = this.gesture?.kind === "lasso" ? this.gesture.outline : null;
      if (this.view.width)
        this.painter.paint(this.scene, this.view, lasso, !!lasso || this.isMoving);
    });
  }

  zoomBy(factor: number, at: Position = [this.view.width / 2, this.view.height / 2]) {
    this.show(zoom(this.view, at, factor, this.wholeScale / 2));
  }

  showAll() {
    const { points } = this.scene;
    const view = fit(points, points.x.keys(), this.view, 4 * this.view.width);
    this.wholeScale = view.scale;
    this.show(view);
  }

  /** Bring points into view, with enough around them to see where they lie. */
  reveal(chosen: number[]) {
    const closest = this.wholeScale * Math.max(5, Math.sqrt(this.scene.points.length) / 30);
    if (chosen.length) this.show(fit(this.scene.points, chosen, this.view, closest));
  }

  private show(view: View) {
    this.isMoving ||= view !== this.view;
    this.view = view;
    this.redraw();
    clearTimeout(this.restTimer);
    this.restTimer = window.setTimeout(() => {
      this.isMoving = false;
      this.redraw();
      const { points, highlighted } = this.scene;
      this.events.onRest(spread(points, view, highlighted ?? points.x.keys(), PHOTO_SIDE + 6));
    }, REST_MS);
  }

  private resize() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    const old = this.view;
    if (!width || !height || (width === old.width && height === old.height)) return;
    const [left, top] = [old.left + (width - old.width) / 2, old.top + (height - old.height) / 2];
    this.show({ ...old, left, top, width, height });
    if (!old.width || old.scale === this.wholeScale) this.showAll();
  }

  private panBy([x, y]: Position) {
    this.show({ ...this.view, left: this.view.left + x, top: this.view.top + y });
  }

  private pointAt(at: Position): number {
    const { points, photos } = this.scene;
    for (const point of photos.keys()) {
      const [x, y] = onScreen(points, this.view, point);
      if (Math.max(Math.abs(x - at[0]), Math.abs(y - at[1])) <= PHOTO_SIDE / 2) return point;
    }
    return nearest(points, this.view, at, REACH);
  }

  private press(event: PointerEvent) {
    if (event.button > 1) return;
    this.canvas.setPointerCapture(event.pointerId);
    const at = positionOf(event);
    const isLasso = event.button === 0 && event.shiftKey !== this.drawsLasso;
    this.gesture = isLasso ? { kind: "lasso", outline: [at] } : { kind: "press", last: at };
    this.events.onHover(null);
  }

  private move(event: PointerEvent) {
    const { gesture } = this;
    const at = positionOf(event);
    if (!gesture) {
      const point = this.pointAt(at);
      this.events.onHover(point < 0 ? null : { point, at });
    } else if (gesture.kind === "lasso") {
      gesture.outline.push(at);
      this.redraw();
    } else if (gesture.kind === "pan" || distance(gesture.last, at) > CLICK_SLACK) {
      this.panBy([at[0] - gesture.last[0], at[1] - gesture.last[1]]);
      this.gesture = { kind: "pan", last: at };
    }
  }

  private release(event: PointerEvent) {
    const { gesture } = this;
    const at = positionOf(event);
    this.endGesture();
    if (!gesture || gesture.kind === "pan") return;
    if (gesture.kind === "lasso" && gesture.outline.some((c) => distance(c, at) > CLICK_SLACK)) {
      this.events.onLasso(inside(this.scene.points, this.view, gesture.outline));
    } else {
      this.events.onClick(this.pointAt(at));
    }
  }

  private endGesture() {
    this.gesture = null;
    this.redraw();
  }

  private wheel(event: WheelEvent) {
    event.preventDefault();
    if (this.gesture?.kind === "lasso") return;
    const pixels = event.deltaMode ? 30 * event.deltaY : event.deltaY;
    // A pinch on a touchpad arrives as small steps with Ctrl held.
    const exponent = -pixels * (event.ctrlKey ? 0.01 : 0.002);
    this.zoomBy(Math.exp(Math.min(Math.max(exponent, -0.7), 0.7)), positionOf(event));
    this.events.onHover(null);
  }

  private key(event: KeyboardEvent) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const step = PAN_KEYS[event.key];
    if (step) this.panBy(step);
    else if (event.key === "+" || event.key === "=") this.zoomBy(1.5);
    else if (event.key === "-") this.zoomBy(1 / 1.5);
    else if (event.key === "0") this.showAll();
    else if (event.key !== "Escape") return;
    else if (this.gesture) this.endGesture();
    else this.events.onClick(-1);
    event.preventDefault();
  }
}

const positionOf = (event: MouseEvent): Position => [event.offsetX, event.offsetY];
const distance = (a: Position, b: Position) => Math.hypot(a[0] - b[0], a[1] - b[1]);
