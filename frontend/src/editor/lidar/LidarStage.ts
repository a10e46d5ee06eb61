import type { Vector2, Vector3 } from "three";
import { createStore } from "zustand/vanilla";

import { forgetTextWidths, TAG_FONT } from "../image/paint";
import { wheelFactor } from "../image/viewport";
import type { Stage } from "../medium";
import { draw, paste, reshapeSelection } from "../model/edits";
import { asCuboid, shapeFromBox, type Cuboid } from "../model/shape";
import { awaitEdit, revealedShapes, type EditorState, type EditorStore } from "../model/store";
import type { Picture } from "../session/Pictures";
import { asApiError } from "../session/retry";
import { reshapeCuboids } from "./actions";
import { cursorAt } from "./cursors";
import { display } from "./display";
import { groundUnder, shrunk } from "./fitting";
import type { Lens } from "./lens";
import { closeUp, FROM_ABOVE, FROM_BEHIND, overview, revealing, type Orbit } from "./orbit";
import { Painter } from "./Painter";
import { Pane } from "./Pane";
import type { fitBox } from "./server";
import { gripAt } from "./sideViews";
import { advance, finishDrawing, focusOf, IDLE, reshaping, stackAt } from "./tools";
import type { Gesture, Pointer } from "./tools";
import { isSide, Views, type Role } from "./Views";

export interface StageState {
  readonly hasWebGl: boolean;
  /** Why the last click or command did nothing. */
  readonly notice: string | null;
  readonly gesture: Gesture["kind"];
}

const SAME_PLACE_METRES = 0.3;
const NOTHING_INSIDE = "There are no points above the ground to shrink to.";

/** Connects the pointer, the tools and the views. It makes no requests: `fitAt` is handed to it. */
export class LidarStage implements Stage {
  readonly views = new Views(() => {
    const item = focusOf(this.store.getState());
    return item && asCuboid(item.shape);
  });
  readonly state = createStore<StageState>(() => ({
    hasWebGl: true,
    notice: null,
    gesture: "idle",
  }));
  /** By class id. */
  private usualHeights: ReadonlyMap<number, number> = new Map();
  private readonly panes = new Set<Pane>();
  private painter: Painter | null = null;
  private gesture = IDLE;
  /** The view under the pointer, and the one in which the last gesture began. */
  private hovered: Pane | null = null;
  private worked: Pane | null = null;
  /** A drag with Space or another button, which works in the midst of any tool. */
  private grab: { last: Vector2; steers: boolean } | null = null;
  /** The clicks whose cuboids have not come yet. */
  private fitting: readonly Vector3[] = [];
  /** How many of the latest clicks in a row did no more than select. */
  private idleClicks = 0;
  private clickingPhoto = false;
  private spaceHeld = false;
  /** While the view is still this one, it is framed afresh when its size changes. */
  private framed: Orbit | null = null;

  constructor(
    private readonly store: EditorStore,
    private readonly fitAt: typeof fitBox,
  ) {}

  /** Begins drawing. Returns the function that stops it and frees the graphics card. */
  start(root: HTMLElement): () => void {
    const moment = () => {
      const { gesture, worked, fitting, usualHeight } = this;
      return { state: this.store.getState(), gesture, worked, fitting, usualHeight };
    };
    const painter = (this.painter = new Painter(this.views, this.panes, moment, () => {
      const { picture } = this.views.state.getState();
      // Browser tests and benchmarks read here what is on screen.
      if (picture) root.dataset.frame = String(picture.frame.id);
    }));
    this.state.setState({ hasWebGl: painter.hasWebGl });
    const stops = [
      this.store.subscribe((state, before) => this.onState(state, before)),
      ...[this.store, this.views.state, display].map((one) =>
        one.subscribe(() => painter.request()),
      ),
    ];
    const listening = new AbortController();
    const onSpace = (event: KeyboardEvent) => {
      if (event.code !== "Space") return;
      this.spaceHeld = event.type === "keydown" && event.target === document.body;
    };
    addEventListener("keydown", onSpace, listening);
    addEventListener("keyup", onSpace, listening);
    addEventListener("blur", () => (this.spaceHeld = false), listening);
    if (!document.fonts.check(TAG_FONT)) {
      void Promise.allSettled([document.fonts.load(TAG_FONT)]).then(() => {
        forgetTextWidths();
        this.painter?.requestAll();
      });
    }
    return () => {
      listening.abort();
      for (const stop of stops) stop();
      painter.destroy();
      this.painter = null;
    };
  }

  /** Draws a view in this element, until the returned function is called. */
  mount(element: HTMLElement, role: Role): () => void {
    const pane = new Pane(element, role);
    const listening = new AbortController();
    const resizes = new ResizeObserver(() => {
      for (const each of this.panes) each.measure();
      if (role === "scene" && this.views.state.getState().orbit === this.framed) this.showAll();
      this.painter?.paint(false);
    });
    resizes.observe(element);
    this.panes.add(pane);
    if (typeof role !== "number") this.listen(pane, listening.signal);
    return () => {
      listening.abort();
      resizes.disconnect();
      this.panes.delete(pane);
      if (this.hovered === pane) this.hovered = null;
      element.replaceChildren();
    };
  }

  setUsualHeights(heights: ReadonlyMap<number, number>): void {
    this.usualHeights = heights;
  }

  show(picture: Picture, keepView = false): void {
    const kept = keepView || picture.frame.id === this.views.state.getState().picture?.frame.id;
    this.cancel();
    this.state.setState({ notice: null });
    this.views.show(picture, kept);
    if (!kept) return this.showAll();
    this.framed = null;
    this.views.keepSelectionInSight();
  }

  fit(): void {
    const pitchFor = (pitch: number) => (pitch === FROM_ABOVE ? pitch : FROM_BEHIND.pitch);
    this.views.look(({ pitch }) => ({ ...FROM_BEHIND, pitch: pitchFor(pitch) }));
    this.views.resetZooms();
    this.showAll();
  }

  zoomBy(factor: number): void {
    const pane = this.hovered ?? this.largest;
    if (pane) this.views.zoom(pane.role, factor, null, pane.size);
  }

  paste(): void {
    paste(this.store);
  }

  finishDrag(): void {
    const reshape = reshaping(this.gesture);
    if (!reshape) return;
    reshapeSelection(this.store, this.gesture.kind, reshape);
    this.cancel();
  }

  cancel(): boolean {
    const underWay = this.gesture.kind !== "idle";
    this.grab = null;
    this.setGesture(IDLE);
    return underWay;
  }

  get overSideView(): boolean {
    return isSide(this.hovered?.role) && focusOf(this.store.getState()) !== null;
  }

  /** Edits the selection by directions on screen, as the view under the pointer has them. */
  push(label: string, edit: (box: Cuboid, lens: Lens) => Cuboid): void {
    const pane = this.overSideView ? this.hovered : this.scene;
    const lens = pane && this.views.lens(pane.role, pane.size);
    if (lens) reshapeCuboids(this.store, label, (box) => edit(box, lens), label);
  }

  shrink(faces?: Vector3): void {
    const { cloud } = this.views.state.getState();
    let empty = false;
    reshapeCuboids(this.store, "shrinking", (box) => {
      const smaller = cloud && shrunk(cloud, box, faces);
      empty ||= !smaller;
      return smaller ?? box;
    });
    if (empty) this.state.setState({ notice: NOTHING_INSIDE });
  }

  private get usualHeight(): number | null {
    const { tool, activeClassId } = this.store.getState();
    return (tool === "box" && this.usualHeights.get(activeClassId ?? -1)) || null;
  }

  private get scene(): Pane | null {
    return [...this.panes].find(({ role }) => role === "scene") ?? null;
  }

  private get largest(): Pane | null {
    const wanted = this.views.state.getState().enlarged ? "photo" : "scene";
    return [...this.panes].find(({ role }) => role === wanted) ?? null;
  }

  private showAll(): void {
    const { cloud } = this.views.state.getState();
    const boxes = this.store.getState().items.map(({ shape }) => asCuboid(shape));
    const size = this.scene?.measure();
    if (size && cloud) this.views.look((orbit) => overview(orbit, cloud.survey, boxes, size));
    else if (size && boxes.length) this.views.look((orbit) => closeUp(orbit, boxes, size));
    this.framed = this.views.state.getState().orbit;
  }

  private setGesture(gesture: Gesture): void {
    if (gesture.kind !== this.gesture.kind) this.state.setState({ gesture: gesture.kind });
    this.gesture = gesture;
    this.painter?.request();
  }

  private listen(pane: Pane, signal: AbortSignal): void {
    const on = <Type extends keyof HTMLElementEventMap>(
      type: Type,
      listener: (event: HTMLElementEventMap[Type]) => unknown,
    ) => pane.element.addEventListener(type, listener, { signal, passive: false });
    on("pointerdown", (event) => this.onPointer(pane, "down", event));
    on("pointermove", (event) => this.onPointer(pane, "move", event));
    on("pointerup", (event) => this.onPointer(pane, "up", event));
    on("pointercancel", () => this.cancel());
    on("pointerleave", () => {
      this.hovered = null;
      this.hover(null);
    });
    on("wheel", (event) => {
      event.preventDefault();
      this.views.zoom(pane.role, wheelFactor(event), pane.locate(event), pane.size);
    });
    on("dblclick", (event) => this.idleClicks >= 2 && this.onDoubleClick(pane, pane.locate(event)));
    on("contextmenu", (event) => event.preventDefault());
  }

  private onPointer(pane: Pane, type: Pointer["type"], event: PointerEvent): void {
    const { role, size, element } = (this.hovered = pane);
    const lens = this.views.lens(role, size);
    if (!lens) element.style.cursor = "";
    if (!lens || !event.isPrimary || typeof role === "number") return;
    if (this.gesture.kind !== "idle" && pane !== this.worked) return;
    const at = pane.locate(event);
    if (type === "down") {
      element.setPointerCapture(event.pointerId);
      this.state.setState({ notice: null });
      this.worked = pane;
    }
    if (this.grab || (type === "down" && (event.button !== 0 || this.spaceHeld))) {
      const { last, steers } = this.grab ?? { last: at, steers: event.button === 1 };
      if (this.grab) this.views[steers ? "steer" : "pan"](role, at.clone().sub(last), size);
      this.grab = type === "up" ? null : { last: at, steers };
    } else if (type === "down" || this.gesture.kind !== "idle") {
      const extend = event.shiftKey || event.ctrlKey || event.metaKey;
      this.work(pane, role, lens, { type, at, extend, beneath: event.altKey });
    } else if (!lens.flat) {
      const state = this.store.getState();
      this.hover(state.tool === "select" ? (stackAt(state, lens, at)[0]?.id ?? null) : null);
    }
    const moving = this.grab !== null || this.gesture.kind === "steering";
    if (reshaping(this.gesture)) return;
    element.style.cursor = moving ? "grabbing" : cursorAt(this.store.getState(), role, lens, at);
  }

  private work(pane: Pane, view: Exclude<Role, number>, lens: Lens, pointer: Pointer): void {
    const { store, usualHeight, gesture } = this;
    const before = store.getState();
    this.clickingPhoto = view === "photo";
    if (this.clickingPhoto) this.views.holdPhoto(pane.size);
    this.setGesture(
      advance(gesture, pointer, {
        store,
        view,
        lens,
        usualHeight,
        cloud: this.views.state.getState().cloud,
        steer: (by) => this.views.steer(view, by, pane.size),
        fitAt: (place, drawOn) => awaitEdit(store, this.fitCuboid(place, drawOn)),
      }),
    );
    this.clickingPhoto = false;
    if (pointer.type !== "up") return;
    const idle = before.tool === "select" && store.getState().items === before.items;
    this.idleClicks = idle && !pointer.extend && !pointer.beneath ? this.idleClicks + 1 : 0;
  }

  private hover(hovered: string | null): void {
    if (hovered !== this.store.getState().hovered) this.store.setState({ hovered });
  }

  private onDoubleClick({ role, size }: Pane, at: Vector2): void {
    const lens = this.views.lens(role, size);
    const item = focusOf(this.store.getState());
    const { cloud } = this.views.state.getState();
    if (!lens) return;
    if (role === "photo") return this.views.toggleEnlarged();
    if (isSide(role)) {
      const grip = item && gripAt(role, lens, asCuboid(item.shape), at);
      if (grip?.kind !== "knob") this.shrink(grip?.kind === "faces" ? grip.faces : undefined);
    } else if (item) {
      this.store.setState({ reveal: { closeUp: true } });
    } else {
      const target = cloud && groundUnder(cloud, lens, at);
      if (target) this.views.look((orbit) => ({ ...orbit, target, distance: orbit.distance / 2 }));
    }
  }

  private async fitCuboid(place: Vector3, drawOn: boolean): Promise<void> {
    const { store } = this;
    const frame = this.views.state.getState().picture?.frame;
    if (!frame || store.getState().frozen) return;
    // The second half of a double click must not fit the same object again.
    if (this.fitting.some((other) => other.distanceTo(place) < SAME_PLACE_METRES)) return;
    this.fitting = [...this.fitting, place];
    const classId = store.getState().classPinned ? store.getState().activeClassId : null;
    const answer = await this.fitAt(frame.id, place.toArray(), classId).catch(asApiError);
    this.fitting = this.fitting.filter((other) => other !== place);
    this.painter?.request();
    if (this.views.state.getState().picture?.frame.id !== frame.id) return;
    if (answer instanceof Error) {
      const notice = `${answer.message} Drag along the object to draw its box by hand.`;
      return this.state.setState({ notice });
    }
    draw(store, shapeFromBox(answer.box), false, classId ?? answer.class_id ?? undefined);
    if (store.getState().tool === "box") finishDrawing(store, drawOn);
  }

  private onState(state: EditorState, before: EditorState): void {
    if (state.tool !== before.tool || state.frozen !== before.frozen) {
      this.cancel();
      for (const { element, role } of this.panes) {
        element.style.cursor = state.tool === "select" || isSide(role) ? "" : "crosshair";
      }
    }
    const [focus, earlier] = [focusOf(state), focusOf(before)];
    const changed =
      focus?.id !== earlier?.id || state.tool !== before.tool || state.items !== before.items;
    if (changed && this.state.getState().notice) this.state.setState({ notice: null });
    // Whoever clicks in a photo wants to go on looking at that one.
    const another = state.selection !== before.selection && focus?.id !== earlier?.id;
    if (another && !this.clickingPhoto) this.views.faceSelection();
    else if (focus?.shape !== earlier?.shape) this.views.keepSelectionInSight();

    const size = this.scene?.size;
    if (!state.reveal || state.reveal === before.reveal || !size) return;
    const boxes = revealedShapes(state).map(asCuboid);
    const frame = state.reveal.closeUp ? closeUp : revealing;
    if (boxes.length) this.views.look((orbit) => frame(orbit, boxes, size));
    else this.showAll();
  }
}
