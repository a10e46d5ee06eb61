import { afterEach, beforeEach, expect, test, vi } from "vitest";

import { ApiError } from "../../api/client";
import { item } from "../testing";
import { DraftSaver, type SaveState } from "./DraftSaver";
import { LocalDrafts } from "./localDrafts";
import { recover } from "./recover";
import type { Server } from "./server";
import { contentOf, type Task } from "./wire";

const task = {
  frame: { id: 7, media: "photo", revision: 0 },
  objects: [],
  candidates: [],
  rejections: [],
  draft: null,
} as unknown as Task;

function setUp({ full = false } = {}) {
  const entries = new Map<string, string>();
  const storage: Storage = {
    get length() {
      return entries.size;
    },
    key: (index) => [...entries.keys()][index] ?? null,
    getItem: (key) => entries.get(key) ?? null,
    setItem(key, value) {
      if (full) throw new DOMException("full", "QuotaExceededError");
      entries.set(key, value);
    },
    removeItem: (key) => entries.delete(key),
    clear: () => entries.clear(),
  };
  let version = 0;
  const saveDraft = vi.fn<Server["saveDraft"]>(() => Promise.resolve({ version: ++version }));
  const local = new LocalDrafts(storage, 1, 1);
  const states: SaveState[] = [];
  const saver = new DraftSaver(task, { saveDraft }, local, (state) => states.push(state));
  const sent = () => saveDraft.mock.calls.map(([, { objects }]) => objects.map(({ id }) => id));
  return { saver, saveDraft, local, storage, sent, state: () => states.at(-1) };
}

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

test("an edit is in the browser at once, and quick edits share one request", async () => {
  const { saver, local, sent, state } = setUp();
  saver.save([item("a")]);
  saver.save([item("b")]);
  expect(local.all()[0]?.request.objects[0]?.id).toBe("b");
  await vi.runAllTimersAsync();
  expect(sent()).toEqual([["b"]]);
  expect(local.all()).toEqual([]);
  expect(state()?.status.kind).toBe("saved");
});

test("an edit made during a slow save is kept, and sent after it on the new version", async () => {
  const { saver, saveDraft, local, sent, state } = setUp();
  saveDraft.mockImplementationOnce(
    () => new Promise((resolve) => setTimeout(() => resolve({ version: 5 }), 3000)),
  );
  saveDraft.mockImplementationOnce(() => new Promise(() => undefined));
  saver.save([item("a")]);
  await vi.advanceTimersByTimeAsync(1000);
  saver.save([item("b")]);
  await vi.runAllTimersAsync();
  expect(sent()).toEqual([["a"], ["b"]]);
  expect(local.all()[0]?.request).toMatchObject({ base_version: 5, sequence: 2 });
  expect(state()?.status.kind).toBe("saving");
});

test.each([0, 401, 503])("a save that failed with %i is retried", async (status) => {
  const { saver, saveDraft, sent, state } = setUp();
  saveDraft.mockRejectedValueOnce(new ApiError(status, "no"));
  saver.save([item("a")]);
  await vi.runAllTimersAsync();
  expect(sent()).toEqual([["a"], ["a"]]);
  expect(state()?.status.kind).toBe("saved");
});

test("a conflict is not retried, and the edit stays in the browser", async () => {
  const { saver, saveDraft, local, sent } = setUp();
  saveDraft.mockRejectedValue(new ApiError(409, "changed"));
  saver.save([item("a")]);
  await vi.runAllTimersAsync();
  expect(sent()).toHaveLength(1);
  expect(local.all()).toHaveLength(1);
});

test("with the browser's storage full, an edit is at risk until the server has it", async () => {
  const { saver, state } = setUp({ full: true });
  saver.save([item("a")]);
  expect(state()?.atRisk).toBe(true);
  await vi.runAllTimersAsync();
  expect(state()).toEqual({ status: { kind: "saved" }, atRisk: false });
});

test("unsent edits are recovered by their author only", async () => {
  const { saver, saveDraft, local, storage } = setUp();
  saver.save([item("a")]);
  const stranger = await recover(task, { saveDraft }, new LocalDrafts(storage, 2, 1));
  expect(contentOf(stranger.task).items).toEqual([]);
  const author = await recover(task, { saveDraft }, local);
  expect(contentOf(author.task).items).toEqual([item("a")]);
  expect(local.all()).toEqual([]);
});

test("unsent edits are not put on another photo that has the same frame id", async () => {
  const { saver, saveDraft, local } = setUp();
  saver.save([item("a")]);
  const other = { ...task, frame: { ...task.frame, media: "other" } };
  expect(await recover(other, { saveDraft }, local)).toMatchObject({ task: other, mine: null });
  expect(saveDraft).not.toHaveBeenCalled();
});

test("unsent edits that the server refuses come back as the person's own version", async () => {
  const { saver, saveDraft, local } = setUp();
  saver.save([item("a")]);
  saveDraft.mockRejectedValue(new ApiError(409, "changed"));
  expect((await recover(task, { saveDraft }, local)).mine).toEqual([item("a")]);
  expect(local.all()).toHaveLength(1);
});
