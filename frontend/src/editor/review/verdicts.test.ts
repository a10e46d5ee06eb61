import { expect, test } from "vitest";

import { setComment } from "../model/edits";
import { WHOLE_FRAME } from "../model/store";
import { wireFromItem, type Task } from "../session/wire";
import { item, storeWith } from "../testing";
import { commentsOn, orphansOf } from "./verdicts";

const submitted = (ids: string[]) => ({ objects: ids.map((id) => wireFromItem(item(id))) }) as Task;

test("only a comment that has no box to point at is an orphan", () => {
  const store = storeWith([item("drawn")]);
  for (const id of [WHOLE_FRAME, "drawn", "deleted", "gone"]) setComment(store, id, "Look");
  expect(orphansOf(submitted(["deleted"]), store.getState())).toEqual(["gone"]);
});

test("edits past the server's limit are summed up, and what was typed is sent whole", () => {
  const store = storeWith([]);
  setComment(store, WHOLE_FRAME, "Start again");
  const task = submitted(Array.from({ length: 250 }, (_, index) => `box ${index}`));
  const comments = commentsOn(task, store.getState(), "reject");
  expect(comments).toHaveLength(200);
  expect(comments[0]).toEqual({ text: "Start again" });
  expect(comments.at(-1)).toEqual({ text: "And 52 more:\n52 × Delete this." });
});
