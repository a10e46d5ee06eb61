import { expect, test } from "vitest";

import { asScenes } from "./pick";

const places = (...names: string[]) =>
  asScenes(
    names.map((name) => ({ name, file: new File([], name) })),
    "lidar",
  ).map(({ scene, index }) => [scene, index]);

test("numbered files keep their numbers, whatever else lies beside them", () => {
  expect(places("a1/s2_7.bin", "a1/s2_7.txt", "a1/s2_10.bin")).toEqual([
    ["a1", 7],
    ["a1", 7],
    ["a1", 10],
  ]);
});

test("files whose numbers do not order them go as they are sent", () => {
  const unnumbered = places("a/x2.bin", "a/y1.bin", "b1/x.bin", "c/1532402927647951.bin");
  expect(unnumbered).toEqual(["a", "a", "b1", "c"].map((scene) => [scene, undefined]));
});
