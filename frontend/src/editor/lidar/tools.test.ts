import type { Vector3 } from "three";
import { describe, expect, test, vi } from "vitest";

import { asCuboid, boxFromShape } from "../model/shape";
import { select, undo } from "../model/store";
import { idsIn, item, selectionOf, storeWith } from "../testing";
import { pixelOf } from "./lens";
import { FROM_BEHIND, orbitLens } from "./orbit";
import { knobOf, sideLens } from "./sideViews";
import { at, box, CAR, cloudWith, GROUND, near, ROAD, SIZE } from "./testing";
import { advance, IDLE, type Pointer, type ToolContext } from "./tools";
import { isSide } from "./Views";

const cloud = cloudWith([...ROAD, ...CAR]);
const car = box(10, 0, -0.75, 4, 2, 1.5, 0);
const cuboid = (id: string, shape = car) => item(id, undefined, { shape });

function rig(view: ToolContext["view"], selected: string[] = []) {
  const store = storeWith(
    [
      cuboid("car"),
      cuboid("cone", box(9, 0, -1, 0.4, 0.4, 0.6, 0)),
      cuboid("van", { ...car, y: 6 }),
    ],
    {},
    [cuboid("maybe", { ...car, y: -6 })],
  );
  select(store, selected);
  const orbit = { ...FROM_BEHIND, target: at(10, 0, GROUND), distance: 25, pitch: 1.2 };
  const lens = isSide(view) ? sideLens(view, car, 1, SIZE) : orbitLens(orbit, SIZE);
  const context = { store, view, lens, cloud, usualHeight: 1.7, steer: vi.fn(), fitAt: vi.fn() };
  let gesture = IDLE;
  const point = (type: Pointer["type"], place: Vector3, more: Partial<Pointer> = {}) => {
    const pointer = { type, at: pixelOf(lens, place)!, extend: false, beneath: false, ...more };
    gesture = advance(gesture, pointer, context);
  };
  const drag = (from: Vector3, to: Vector3, more: Partial<Pointer> = {}) => {
    point("down", from, more);
    point("move", to, more);
    point("up", to, more);
  };
  const click = (place: Vector3, more: Partial<Pointer> = {}) => drag(place, place, more);
  const shape = (index = 0) => near(boxFromShape(store.getState().items.at(index)!.shape));
  return { ...context, point, drag, click, shape };
}

describe("in the scene", () => {
  test("a click takes the smallest box; Alt the next behind; Shift adds; empty space clears", () => {
    const { store, click } = rig("scene");
    click(at(9, 0, -1));
    expect(selectionOf(store)).toEqual(["cone"]);
    click(at(9, 0, -1), { beneath: true });
    expect(selectionOf(store)).toEqual(["car"]);
    click(at(10, 6, -1), { extend: true });
    expect(selectionOf(store)).toEqual(["car", "van"]);
    click(at(16, 0, GROUND));
    expect(selectionOf(store)).toEqual([]);
  });

  test("a candidate can be added only while candidates are shown", () => {
    const { store, click } = rig("scene");
    click(at(10, -6, -1));
    expect(idsIn(store)).not.toContain("maybe");
    store.setState({ showCandidates: true });
    click(at(10, -6, -1));
    expect(idsIn(store)).toContain("maybe");
  });

  test("a drag orbits, unless it begins on a selected box, which slides in one undo step", () => {
    const { store, steer, drag, shape } = rig("scene");
    drag(at(11, 0, -0.75), at(12, 2, -0.75));
    expect(steer).toHaveBeenCalled();
    expect(shape()).toEqual(boxFromShape(car));
    select(store, ["car", "van"]);
    drag(at(11, 0, -0.75), at(12, 2, -0.75));
    expect([shape(0), shape(2)].map((one) => one.slice(0, 3))).toEqual([
      [11, 2, -0.75],
      [11, 8, -0.75],
    ]);
    undo(store);
    expect(shape()).toEqual(boxFromShape(car));
  });

  test("Shift and a drag select an area", () => {
    const { store, drag } = rig("scene");
    drag(at(15, 3, GROUND), at(6, -3, GROUND), { extend: true });
    expect(selectionOf(store)).toEqual(["car", "cone"]);
  });

  test("with the box tool a click asks for a fit, also if the hand slips", () => {
    const { store, fitAt, drag } = rig("scene");
    store.setState({ tool: "box" });
    drag(at(11, 0, 0), at(11, 0.15, 0));
    expect((fitAt.mock.calls[0]![0] as Vector3).distanceTo(at(11, 0, 0))).toBeLessThan(0.3);
  });

  test.each(["box", "ignore"] as const)("the %s tool draws one side, then the width", (tool) => {
    const { store, drag, click, shape } = rig("scene");
    store.setState({ tool });
    drag(at(12.5, -1.5, GROUND), at(7.5, -1.5, GROUND));
    click(at(7.5, -1.5, GROUND));
    expect(idsIn(store)).toHaveLength(3);
    click(at(9, 1.5, GROUND));
    expect(near(shape(-1).map(Math.abs), 1)).toEqual([10, 0, 0.8, 5, 3, 1.5, 3.1]);
    expect(store.getState().items.at(-1)!.ignore).toBe(tool === "ignore");
    expect(store.getState().tool).toBe("select");
  });
});

describe("in a side view", () => {
  test.each([
    ["top", at(12, 1, 0), at(13, 1.5, 0), [10.5, 0.25, -0.75, 5, 2.5, 1.5, 0]],
    ["top", at(10, 0, 0), at(9, 0.5, 0), [9, 0.5, -0.75, 4, 2, 1.5, 0]],
    ["side", at(10, 0, -1.5), at(11, 0, -2), [10, 0, -1, 4, 2, 2, 0]],
    ["front", at(0, -1, -0.75), at(0, -0.5, 0), [10, 0.25, -0.75, 4, 1.5, 1.5, 0]],
    ["front", at(0, 1.4, -0.75), at(0, 0, 0), boxFromShape(car)],
  ] as const)("%s: a drag from %j", (view, from, to, result) => {
    const { drag, shape } = rig(view, ["car"]);
    drag(from, to);
    expect(shape()).toEqual(result);
  });

  test("the knob turns the box, and only when it is let go", () => {
    const { store, lens, point, shape } = rig("top", ["car"]);
    point("down", at(0, 0, 0), { at: knobOf(lens, car).knob });
    point("move", at(12, 1, 0));
    expect(store.getState().history.past).toEqual([]);
    point("up", at(12, 2, 0));
    expect(shape()).toEqual([10, 0, -0.75, 4, 2, 1.5, 0.79]);
  });

  test.each([{ locked: new Set(["car"]) }, { frozen: true }, { compared: [cuboid("car")] }])(
    "nothing is changed with %j",
    (state) => {
      const { store, drag } = rig("top", ["car"]);
      store.setState(state);
      drag(at(10, 0, 0), at(11, 0, 0));
      expect(asCuboid(store.getState().items[0]!.shape)).toBe(car);
    },
  );
});
