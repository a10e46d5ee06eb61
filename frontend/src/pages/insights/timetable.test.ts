import { expect, test } from "vitest";

import { timetable } from "./timetable";

const noon = (day: number, later = 0) => new Date(2027, 0, day, 12 + later).getTime() / 1000;
const person = (id: number, ...times: number[]) => ({
  id,
  hours: times.map((at) => ({ at, submissions: 5 })),
});

test("a short spell goes by the hour, with its breaks", () => {
  const { unit, rows } = timetable([person(1, noon(4), noon(4, 2)), person(2, noon(4))]);
  expect([unit, rows]).toMatchObject(["hour", [{ 1: 5, 2: 5 }, {}, { 1: 5 }]]);
});

test("a longer one goes by the reader's days", () => {
  const { unit, rows } = timetable([person(1, noon(4), noon(4, 11), noon(6))]);
  expect([unit, rows]).toMatchObject(["day", [{ 1: 10 }, {}, { 1: 5 }]]);
});
