import { arrows, COMMANDS, keymapWith } from "../keys";
import { ImageStage } from "./ImageStage";

function nudge(label: string, modifiers: string, pixels: number, resize: boolean) {
  return arrows(label, modifiers, ({ stage }, dx, dy) => {
    if (stage instanceof ImageStage) stage.nudge(dx * pixels, dy * pixels, resize);
  });
}

const MOUSE: [string, string][] = [
  ["Zoom at the pointer", "Wheel"],
  ["Pan; from empty space, just drag", "Space+Drag"],
  ["Fit the image", "Double-click"],
  ["Add to the selection", "Shift+Click"],
  ["Select an area", "Shift+Drag"],
  ["Select the box beneath", "Alt+Click"],
  ["Draw one box after another", "Shift+Draw"],
];

export const keymap = keymapWith(
  {
    Checking: { confirm: { ...COMMANDS.confirm, keys: ["A", "Enter"] } },
    Frames: {
      nextFrame: { ...COMMANDS.nextFrame, keys: ["F", "PageDown"] },
      previousFrame: { ...COMMANDS.previousFrame, keys: ["D", "PageUp"] },
    },
    Editing: {
      nudge: nudge("Move by 1 pixel", "", 1, false),
      shove: nudge("Move by 10 pixels", "Shift+", 10, false),
      stretch: nudge("Resize by 1 pixel", "Alt+", 1, true),
    },
    View: { fit: { ...COMMANDS.fit, label: "Fit the image" } },
  },
  MOUSE,
);
