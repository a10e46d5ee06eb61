import { expect, test } from "vitest";

import { duration, parseNames } from "./text";

test.each([
  "traffic light\ncar",
  "\ufefftraffic light\r\n\r\ncar\r\n",
  " traffic light ,car, car,",
  "traffic light\tcar",
  "traffic light; car",
  '["traffic light", "car"]',
  "[\n  'traffic light',\n  'car',\n]",
  "  - traffic light\n  - car",
  "  0: traffic light\n  1: 'car'",
])("reads the list %j", (text) => {
  expect(parseNames(text)).toEqual(["traffic light", "car"]);
});

test("keeps names that only look like list syntax", () => {
  const names = ["[a]", "1:2", "-5", "men's shoe", '"big" cat', "<b>[x]"];
  expect(parseNames(names.join("\n"))).toEqual(names);
  expect(parseNames('"person, sitting", dog')).toEqual(["person, sitting", "dog"]);
});

test("writes durations in the unit that matters", () => {
  expect([4.2, 150, 3599, 7500].map(duration)).toEqual(["5 s", "3 min", "1 h 0 min", "2 h 5 min"]);
});
