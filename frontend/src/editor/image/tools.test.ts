import { describe, expect, test } from "vitest";

import { toggleMark } from "../model/edits";
import { boxFromShape, rect } from "../model/shape";
import { select, type EditorStore } from "../model/store";
import { idsIn, item, selectionOf, storeWith } from "../testing";
import { drawTool, IDLE, selectTool, type Pointer } from "./tools";
import { fit, imageFromScreen, reveal, screenPoint, screenRect, wholeRect, zoom } from "./viewport";

type At = [number, number];

const image = { width: 400, height: 300 };

/** A mouse over the image at double size. It takes image coordinates. */
function mouseOn(store: EditorStore) {
  const pans: At[] = [];
  const view = { scale: 2, x: 0, y: 0 };
  const context = { store, view, image, panBy: (x: number, y: number) => pans.push([x, y]) };
  let gesture = IDLE;
  const send = (type: Pointer["type"], [x, y]: At, keys: Partial<Pointer> = {}) => {
    const pointer = { type, at: screenPoint(2 * x, 2 * y), extend: false, beneath: false, ...keys };
    gesture = (store.getState().tool === "select" ? selectTool : drawTool)(
      gesture,
      pointer,
      context,
    );
  };
  const drag = (from: At, to: At, keys?: Partial<Pointer>) => {
    send("down", from, keys);
    send("move", [(from[0] + to[0]) / 2, (from[1] + to[1]) / 2], keys);
    send("move", to, keys);
    send("up", to, keys);
  };
  return { send, drag, click: (at: At, keys?: Partial<Pointer>) => drag(at, at, keys), pans };
}

const boxes = (store: EditorStore) =>
  store.getState().items.map(({ shape }) => boxFromShape(shape));

function nested() {
  const store = storeWith([item("small", [50, 50, 80, 80]), item("big", [20, 20, 200, 200])]);
  return { store, mouse: mouseOn(store) };
}

describe("the select tool", () => {
  test("a shaky click selects and moves nothing", () => {
    const { store, mouse } = nested();
    mouse.drag([60, 60], [61, 60]);
    expect(selectionOf(store)).toEqual(["small"]);
    expect(store.getState().history.past).toEqual([]);
  });

  test("a drag changes the objects once, when it ends", () => {
    const { store, mouse } = nested();
    const before = store.getState().items;
    mouse.send("down", [60, 60]);
    mouse.send("move", [90, 70]);
    expect(store.getState().items).toBe(before);
    mouse.send("up", [90, 70]);
    expect(boxes(store)[0]).toEqual([80, 60, 110, 90]);
    expect(store.getState().items[1]).toBe(before[1]);
    expect(store.getState().history.past).toHaveLength(1);
  });

  test.each<[string, At, At, number[]]>([
    ["a side", [80, 65], [95, 99], [50, 50, 95, 80]],
    ["a corner", [50, 50], [40, 45], [40, 45, 80, 80]],
    ["a side across its opposite", [80, 65], [30, 65], [30, 50, 50, 80]],
    ["a side onto its opposite", [80, 65], [50, 65], [50, 50, 51, 80]],
    ["a side out of the image", [50, 65], [-70, 65], [0, 50, 80, 80]],
  ])("resizes an unselected box by %s", (_, from, to, expected) => {
    const { store, mouse } = nested();
    mouse.drag(from, to);
    expect(boxes(store)[0]).toEqual(expected);
  });

  test("a box cannot be dragged out of sight", () => {
    const { store, mouse } = nested();
    mouse.drag([60, 60], [900, 60]);
    expect(boxes(store)[0]).toEqual([399, 50, 429, 80]);
  });

  test("a box inside the selected one stays within reach, and Alt reaches beneath", () => {
    const { store, mouse } = nested();
    select(store, ["big"]);
    mouse.click([60, 60]);
    expect(selectionOf(store)).toEqual(["small"]);
    mouse.click([60, 60], { beneath: true });
    expect(selectionOf(store)).toEqual(["big"]);
  });

  test("an area selects what it encloses, and the group moves together", () => {
    const { store, mouse } = nested();
    mouse.drag([40, 40], [100, 100], { extend: true });
    expect(selectionOf(store)).toEqual(["small"]);
    mouse.click([150, 150], { extend: true });
    mouse.drag([200, 150], [210, 150]);
    expect(boxes(store).map(([x1]) => x1)).toEqual([60, 30]);
  });

  test("dragging empty space or a locked box pans", () => {
    const { store, mouse } = nested();
    toggleMark(store, "locked", ["big"]);
    mouse.drag([300, 250], [310, 250]);
    mouse.drag([150, 150], [160, 150]);
    expect(mouse.pans.reduce((sum, [x]) => sum + x, 0)).toBe(40);
    expect(store.getState().history.past).toEqual([]);
  });

  test("a click accepts a shown candidate, unless it is an object's near twin", () => {
    const candidates = [item("twin", [22, 22, 198, 198]), item("ghost", [100, 100, 130, 130])];
    const store = storeWith([item("big", [20, 20, 200, 200])], {}, candidates);
    const mouse = mouseOn(store);
    mouse.click([110, 110]);
    store.setState({ showCandidates: true });
    mouse.click([60, 60]);
    expect(idsIn(store)).toEqual(["big"]);
    mouse.click([110, 110]);
    expect(idsIn(store)).toEqual(["big", "ghost"]);
  });
});

describe("the drawing tool", () => {
  test("draws by a drag in any direction, within the image", () => {
    const store = storeWith([]);
    store.setState({ tool: "box", activeClassId: 1 });
    mouseOn(store).drag([450, 100], [300, -20]);
    expect(store.getState().items).toMatchObject([{ classId: 1, shape: rect(300, 0, 400, 100) }]);
    expect(store.getState().tool).toBe("select");
  });

  test("draws by two clicks, and never a box without extent", () => {
    const store = storeWith([]);
    store.setState({ tool: "ignore" });
    const mouse = mouseOn(store);
    mouse.click([10, 10]);
    mouse.click([90, 10]);
    expect(boxes(store)).toEqual([]);
    mouse.click([90, 40]);
    const drawn = { ignore: true, classId: null, shape: rect(10, 10, 90, 40) };
    expect(store.getState().items).toMatchObject([drawn]);
  });
});

describe("the viewport", () => {
  const stage = { width: 840, height: 640 };
  const whole = fit(wholeRect(image), stage);

  test("zooming holds the point under the pointer still", () => {
    const anchor = screenPoint(123, 456);
    const after = imageFromScreen(zoom(whole, anchor, 3.7, 0.1), anchor);
    expect(after.x).toBeCloseTo(imageFromScreen(whole, anchor).x);
    expect(after.y).toBeCloseTo(imageFromScreen(whole, anchor).y);
  });

  test("revealing zooms in on a tiny box, back out for a large one, and else holds still", () => {
    const [tiny, large] = [rect(390, 5, 396, 9), rect(-30, 100, 300, 250)];
    const close = reveal(whole, tiny, stage, image);
    expect(close.scale).toBeGreaterThan(2 * whole.scale);
    expect(screenRect(close, tiny).x2).toBeLessThan(stage.width);
    expect(reveal(close, large, stage, image)).toEqual(whole);
    expect(reveal(whole, large, stage, image)).toBe(whole);
  });
});
