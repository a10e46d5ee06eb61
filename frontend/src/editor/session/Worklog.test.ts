import { expect, test } from "vitest";

import { setComment } from "../model/edits";
import { loadFrame, select } from "../model/store";
import { item, storeWith } from "../testing";
import { Worklog } from "./Worklog";

const frame = { id: 7, media: "photo" };

function setUp(entries = new Map<string, string>(), userId = 1, disk = { full: false }) {
  const storage = {
    getItem: (key: string) => entries.get(key) ?? null,
    setItem: (key: string, value: string) => {
      if (disk.full) throw new DOMException("Full", "QuotaExceededError");
      entries.set(key, value);
    },
  } as Storage;
  let now = 0;
  const store = storeWith([item("a"), item("b"), item("c")]);
  const log = new Worklog(storage, `worklog:${userId}`, store, () => now);
  log.open(frame);
  log.touch();
  return { log, store, entries, wait: (seconds: number) => (now += 1000 * seconds) };
}

test("the clock stops while the person is idle or the tab is hidden", () => {
  const { log, wait } = setUp();
  wait(4);
  log.touch();
  wait(600);
  log.touch();
  wait(1);
  log.pause();
  wait(20);
  log.touch();
  wait(2);
  expect(log.summary().active_seconds).toBe(4 + 30 + 1 + 2);
});

test("an object is looked at if it is selected alone, and not in passing", () => {
  const { log, store, wait } = setUp();
  select(store, ["a"]);
  wait(0.05);
  select(store, ["b"]);
  wait(0.4);
  select(store, ["a", "c"]);
  wait(5);
  expect(log.summary().looked_at).toEqual(["b"]);
});

test("it comes back after a reload, to the same person only, until the frame is handed in", () => {
  const { log, store, entries, wait } = setUp();
  setComment(store, "a", "Too wide");
  wait(3);
  log.pause();
  expect(setUp(entries, 2).store.getState().comments.size).toBe(0);

  const again = setUp(entries);
  expect(again.store.getState().comments.get("a")).toBe("Too wide");
  expect(again.log.summary().active_seconds).toBe(3);
  again.log.forget();
  expect(setUp(entries).log.summary().active_seconds).toBe(0);
});

test("a comment that a full storage refuses comes back, and is written once there is room", () => {
  const disk = { full: true };
  const { log, store, entries } = setUp(undefined, 1, disk);
  setComment(store, "a", "Too wide");
  for (const next of [{ id: 8, media: "photo" }, frame]) {
    log.close();
    loadFrame(store, { items: [], candidates: [], evidence: new Map() });
    log.open(next);
    expect(log.atRisk).toBe(true);
  }
  expect(store.getState().comments.get("a")).toBe("Too wide");
  disk.full = false;
  log.pause();
  expect(log.atRisk).toBe(false);
  expect([...entries.values()].join()).toContain("Too wide");
});

test("a comment outlasts any number of other frames", () => {
  const { log, store, entries } = setUp();
  setComment(store, "a", "Too wide");
  for (let id = 100; id < 300; id++) {
    log.close();
    loadFrame(store, { items: [], candidates: [], evidence: new Map() });
    log.open({ id, media: "photo" });
  }
  expect(JSON.parse([...entries.values()].join())).toHaveLength(101);
  expect(setUp(entries).store.getState().comments.get("a")).toBe("Too wide");
});
