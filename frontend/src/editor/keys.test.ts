import { expect, test } from "vitest";

import { chordOf, COMMANDS } from "./keys";

test("no key has two meanings", () => {
  const chords = Object.values(COMMANDS).flatMap(({ keys }) => keys);
  expect(new Set(chords).size).toBe(chords.length);
});

test.each([
  ["Cmd as Ctrl", { key: "z", code: "KeyZ", metaKey: true, shiftKey: true }, "Ctrl+Shift+Z"],
  ["Caps Lock", { key: "N", code: "KeyN" }, "N"],
  ["a German Z", { key: "z", code: "KeyY", ctrlKey: true }, "Ctrl+Z"],
  ["a German slash", { key: "/", code: "Digit7", shiftKey: true }, "/"],
  ["a French digit", { key: "é", code: "Digit2" }, "2"],
  ["a French digit with Shift", { key: "2", code: "Digit2", shiftKey: true }, "2"],
  ["a Cyrillic letter", { key: "т", code: "KeyN" }, "N"],
  ["a question mark", { key: "?", code: "Slash", shiftKey: true }, "?"],
])("understands %s", (_, press, chord) => {
  const none = { ctrlKey: false, metaKey: false, altKey: false, shiftKey: false };
  expect(chordOf({ ...none, ...press })).toBe(chord);
});
