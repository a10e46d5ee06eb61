/** Builders for the editor's unit tests. */

import type { Evidence, Item, LabelClass } from "./model/item";
import { rect } from "./model/shape";
import { createEditorStore, loadFrame, setClasses, type EditorStore } from "./model/store";

export function item(id: string, box = [0, 0, 10, 10], more: Partial<Item> = {}): Item {
  const shape = rect(...(box as [number, number, number, number]));
  return { id, classId: 0, shape, ignore: false, attributes: {}, confirmed: false, ...more };
}

const occluded = { name: "occluded", kind: "boolean" } as const;
const parked = { name: "parked", kind: "boolean" } as const;

export const CLASSES: LabelClass[] = [
  { id: 0, name: "car", color: "#0000ff", archived: false, attributes: [occluded, parked] },
  { id: 1, name: "person", color: "#00ff00", archived: false, attributes: [occluded] },
  { id: 2, name: "cart", color: "#ff0000", archived: false, attributes: [] },
  { id: 3, name: "tram", color: "#ffff00", archived: true, attributes: [] },
];

export function storeWith(
  items: Item[],
  known: Record<string, Partial<Evidence>> = {},
  candidates: Item[] = [],
): EditorStore {
  const store = createEditorStore();
  const nothing = { flags: [], confidence: null, alternatives: [], sources: [] };
  const evidence = new Map(
    items.map((proposed) => [proposed.id, { ...nothing, proposed, ...known[proposed.id] }]),
  );
  setClasses(store, CLASSES);
  loadFrame(store, { items, candidates, evidence });
  return store;
}

export const idsIn = (store: EditorStore) => store.getState().items.map(({ id }) => id);
export const selectionOf = (store: EditorStore) => [...store.getState().selection];
