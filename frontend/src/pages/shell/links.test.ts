import { expect, test } from "vitest";

import { destination } from "./links";

const ORIGIN = "http://127.0.0.1:8000";

test("a page of this server is kept, with its filters", () => {
  expect(destination("/projects/3?status=done", ORIGIN)).toBe("/projects/3?status=done");
});

test.each([
  null,
  "",
  "//",
  "/signin",
  "https://example.com/a",
  "//example.com/a",
  "/\\example.com/a",
  "/\t/example.com/a",
  "/.//example.com/a",
  "javascript:void(0)",
])("%j leads to the projects", (next) => {
  expect(destination(next, ORIGIN)).toBe("/");
});
