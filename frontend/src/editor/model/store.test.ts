import { describe, expect, test } from "vitest";

import { CLASSES, idsIn, item, selectionOf, storeWith } from "../testing";
import { flaggedItems, likelyClasses, visit } from "./attention";
import { searchClasses } from "./classes";
import * as edits from "./edits";
import { asRect, rect, type Shape } from "./shape";
import { redo, select, undo, type EditorStore } from "./store";

function right(shape: Shape) {
  const { x1, y1, x2, y2 } = asRect(shape);
  return rect(x1 + 1, y1, x2 + 1, y2);
}

const first = (store: EditorStore) => store.getState().items[0]!;

describe("history", () => {
  test("any run of edits can be undone and redone exactly, also after a trip through JSON", () => {
    const store = storeWith([..."abcdefgh"].map((id, n) => item(id, [n, n, n + 9, n + 9])));
    const actions = [
      () => edits.removeSelection(store),
      () => edits.draw(store, rect(1, 2, 3, 4), false),
      () => edits.chooseClass(store, 1),
      () => edits.toggleAttribute(store, "occluded"),
      () => edits.reshapeSelection(store, "moving", right),
      () => edits.ignoreSelection(store),
      () => (edits.copySelection(store), edits.paste(store)),
    ];
    let seed = 1;
    const random = (below: number) => (seed = (seed * 48271) % 2147483647) % below;
    const versions = [store.getState().items];
    for (let round = 0; round < 150; round++) {
      select(
        store,
        idsIn(store).filter(() => random(4) === 0),
      );
      actions[random(actions.length)]!();
      if (store.getState().items !== versions.at(-1)) versions.push(store.getState().items);
    }
    expect(versions.length).toBeGreaterThan(50);
    const { history } = store.getState();
    store.setState({ history: JSON.parse(JSON.stringify(history)) as typeof history });
    for (const version of versions.toReversed().slice(1)) {
      undo(store);
      expect(store.getState().items).toEqual(version);
    }
    for (const version of versions.slice(1)) {
      redo(store);
      expect(store.getState().items).toEqual(version);
    }
  });

  test("a run of nudges is one step, until something else is selected", () => {
    const store = storeWith([item("a")]);
    const nudge = () => edits.reshapeSelection(store, "nudging", right, "nudge");
    select(store, ["a"]);
    nudge();
    nudge();
    select(store, ["a"]);
    nudge();
    undo(store);
    expect(asRect(first(store).shape).x1).toBe(2);
    undo(store);
    expect(asRect(first(store).shape).x1).toBe(0);
  });

  test("selecting and edits that change nothing preserve redo", () => {
    const store = storeWith([item("a"), item("b")]);
    select(store, ["a"]);
    edits.removeSelection(store);
    undo(store);
    select(store, ["b"]);
    edits.chooseClass(store, 0);
    redo(store);
    expect(idsIn(store)).toEqual(["b"]);
  });
});

describe("edits", () => {
  test("locked objects and a frozen frame stay as they are", () => {
    const store = storeWith([item("a"), item("b")]);
    edits.toggleMark(store, "locked", ["a"]);
    edits.selectAll(store);
    store.setState({ frozen: true });
    edits.removeSelection(store);
    expect(idsIn(store)).toEqual(["a", "b"]);
    store.setState({ frozen: false });
    edits.chooseClass(store, 1);
    edits.removeSelection(store);
    expect(store.getState().items).toEqual([item("a")]);
  });

  test("relabelling drops only the attributes that belong to the old class alone", () => {
    const store = storeWith([
      item("a", undefined, { attributes: { occluded: true, parked: true, track: 4 } }),
    ]);
    select(store, ["a"]);
    edits.chooseClass(store, 1);
    expect(first(store).attributes).toEqual({ occluded: true, track: 4 });
  });

  test("pasted copies get new ids and never cover each other", () => {
    const store = storeWith([item("a")]);
    select(store, ["a"]);
    edits.copySelection(store);
    edits.paste(store);
    edits.paste(store);
    expect(new Set(idsIn(store)).size).toBe(3);
    expect(store.getState().items.map(({ shape }) => asRect(shape).x1)).toEqual([0, 1, 2]);
  });

  test("an accepted candidate keeps its id and is offered again after undo", () => {
    const store = storeWith([], {}, [item("ghost")]);
    edits.acceptCandidate(store, "ghost");
    edits.acceptCandidate(store, "ghost");
    expect(idsIn(store)).toEqual(["ghost"]);
    undo(store);
    expect(edits.openCandidates(store.getState())).toHaveLength(1);
  });

  test("the detectors' boxes are tried in turn, twins once, back to the fused one", () => {
    const source = (x2: number) => ({
      detectorId: x2,
      classId: 0,
      score: 1,
      shape: rect(0, 0, x2, 10),
    });
    const store = storeWith([item("a")], { a: { sources: [source(12), source(10), source(8)] } });
    select(store, ["a"]);
    const widths = [1, 2, 3].map(
      () => (edits.cycleSourceShapes(store), asRect(first(store).shape).x2),
    );
    expect(widths).toEqual([12, 8, 10]);
    expect(store.getState().history.past).toEqual([]);
  });
});

describe("attention", () => {
  const flagged = { flags: ["doubtful"] };
  const frame = () =>
    storeWith(
      [..."abcd"].map((id) => item(id)),
      { b: flagged, d: flagged },
    );
  const tab = (store: EditorStore, direction: 1 | -1 = 1) => {
    visit(store, direction);
    return selectionOf(store)[0];
  };

  test("Tab visits flagged objects first, and wraps round both ways", () => {
    const store = frame();
    expect([1, 2, 3, 4, 5].map(() => tab(store))).toEqual(["b", "d", "a", "c", "b"]);
    expect(tab(store, -1)).toBe("c");
  });

  test("Tab returns to unseen flags from wherever the person clicked", () => {
    const store = frame();
    select(store, ["a"]);
    expect(tab(store)).toBe("b");
  });

  test("Tab goes on from a deleted object, and passes hidden ones", () => {
    const store = frame();
    edits.toggleMark(store, "hidden", ["a"]);
    tab(store);
    edits.removeSelection(store);
    expect([tab(store), tab(store)]).toEqual(["d", "c"]);
  });

  test("confirming or correcting answers a flag; undo raises it again", () => {
    const store = frame();
    tab(store);
    edits.confirmSelection(store);
    expect(selectionOf(store)).toEqual(["d"]);
    edits.chooseClass(store, 1);
    expect(flaggedItems(store.getState())).toEqual([]);
    undo(store);
    expect(flaggedItems(store.getState()).map(({ id }) => id)).toEqual(["d"]);
  });

  test("likely classes leave out the present and archived ones, and offer the way back", () => {
    const alternatives = [3, 2, 1].map((classId) => ({ classId, probability: classId / 10 }));
    const store = storeWith([item("a")], { a: { alternatives } });
    const names = () => likelyClasses(store.getState(), first(store)).map((c) => c.labelClass.name);
    expect(names()).toEqual(["cart", "person"]);
    select(store, ["a"]);
    edits.chooseClass(store, 2);
    expect(names()).toEqual(["car", "person"]);
  });
});

test("class search puts the exact name first", () => {
  const found = searchClasses(CLASSES.toReversed(), " CAR");
  expect(found.map(({ name }) => name)).toEqual(["car", "cart"]);
});
