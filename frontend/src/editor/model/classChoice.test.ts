import { describe, expect, test } from "vitest";

import { CLASSES, item, selectionOf, storeWith } from "../testing";
import { counted, dealt, NO_DIGITS } from "./digits";
import * as edits from "./edits";
import { rect } from "./shape";
import { loadFrame, redo, select, setClasses, undo, type EditorStore } from "./store";
import { takeAnswer } from "./suggestions";

const EMPTY = { items: [], candidates: [], evidence: new Map() };

describe("suggestions", () => {
  function drawn() {
    const store = storeWith([]);
    edits.draw(store, rect(0, 0, 9, 9), false);
    const id = selectionOf(store)[0]!;
    const suggest = (...ids: number[]) => {
      const classes = ids.map((classId) => ({ classId, probability: 0.3 }));
      takeAnswer(store, id, { classes, pending: false });
    };
    return { store, suggest, classes: () => store.getState().items.map((one) => one.classId) };
  }

  test("the class holds through every step made while the answer was awaited", () => {
    const { store, suggest, classes } = drawn();
    edits.reshapeSelection(store, "moving", () => rect(1, 1, 9, 9));
    edits.removeSelection(store);
    undo(store);
    suggest(1);
    const seen = [undo, undo, redo, redo, redo, undo].map((go) => (go(store), classes()));
    expect(seen).toEqual([[1], [], [1], [1], [], [1]]);
  });

  test.each<[string, (store: EditorStore) => void]>([
    ["choosing the class it has", (store) => edits.chooseClass(store, 0)],
    ["confirming", edits.confirmSelection],
    ["copying", edits.copySelection],
    ["setting an attribute", (store) => edits.toggleAttribute(store, "parked")],
    ["locking", (store) => edits.toggleMark(store, "locked")],
    ["ignoring", edits.ignoreSelection],
    ["leaving the frame", (store) => loadFrame(store, { ...EMPTY, items: store.getState().items })],
  ])("%s leaves the class to the person", (_, act) => {
    const { store, suggest } = drawn();
    act(store);
    const { items } = store.getState();
    suggest(1);
    expect(store.getState().items).toBe(items);
  });

  test("a second answer renames the box only while it is selected, and never as a removed class", () => {
    const { store, suggest, classes } = drawn();
    suggest(1);
    suggest(3, 2);
    select(store, []);
    suggest(1);
    expect(classes()).toEqual([2]);
  });
});

describe("digit keys", () => {
  const many = Array.from({ length: 30 }, (_, id) => ({ ...CLASSES[0]!, id }));
  const frame = (...ids: number[]) => ids.map((classId) => item("a", undefined, { classId }));

  test("classes in steady use keep their keys through a frame full of others", () => {
    let digits = dealt(NO_DIGITS, many, frame(20, 21));
    for (let frames = 0; frames < 5; frames++) digits = counted(digits, frame(20, 21));
    const { classIds } = dealt(digits, many, frame(10, 11, 12, 13, 14, 15, 16, 17, 18, 19));
    expect(classIds).toEqual([20, 21, 10, 11, 12, 13, 14, 15, 16, 17]);
  });

  test("removing a class moves no key until the next frame", () => {
    const store = storeWith([]);
    setClasses(store, CLASSES.with(0, { ...CLASSES[0]!, archived: true }));
    expect(store.getState().digits.classIds).toEqual([0, 1, 2]);
    loadFrame(store, EMPTY);
    expect(store.getState().digits.classIds).toEqual([1, 2]);
  });
});
