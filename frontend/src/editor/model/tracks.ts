/** What a person can do to an object's track on the open frame alone. All of it can be undone. */

import { v4 as uuid } from "uuid";

import { add } from "./edits";
import type { Item } from "./item";
import { commit, select, type EditorStore } from "./store";

function change(store: EditorStore, label: string, id: string, edit: (item: Item) => Item): void {
  const edited = store.getState().items.map((item) => (item.id === id ? edit(item) : item));
  commit(store, label, edited);
}

export function toggleKeyframe(store: EditorStore, id: string): void {
  change(store, "change of keyframe", id, (item) => ({ ...item, keyframe: !item.keyframe }));
}

export function giveTrack(store: EditorStore, id: string, track: number): void {
  if (store.getState().items.some((item) => item.track === track)) return;
  change(store, "change of track", id, (item) => ({ ...item, track, keyframe: true }));
}

/** Marks the track's box, or adds one like `elsewhere`, which is its box on another frame. */
export function placeKeyframe(store: EditorStore, elsewhere: Item): void {
  if (elsewhere.track == null) return;
  const own = store.getState().items.find(({ track }) => track === elsewhere.track);
  if (own) {
    select(store, [own.id]);
    return change(store, "keyframe", own.id, (item) => ({ ...item, keyframe: true }));
  }
  const copy = { ...elsewhere, id: uuid(), confirmed: false, origin: undefined, keyframe: true };
  add(store, "keyframe", [copy]);
}
