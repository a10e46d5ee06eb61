import { expect, test } from "vitest";

import { keymap as imageKeymap } from "./image/commands";
import { chordOf } from "./keys";
import { keymap as lidarKeymap } from "./lidar/commands";

test.each([
  ["image", imageKeymap],
  ["lidar", lidarKeymap],
])("no key has two meanings at once in the %s editor", (_, { commands }) => {
  const chords = Object.values(commands).flatMap((command) =>
    command.keys.map((chord) => `${chord} ${command.when ? "sometimes" : "otherwise"}`),
  );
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
