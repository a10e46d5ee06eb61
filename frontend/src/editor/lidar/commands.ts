import { MathUtils } from "three";

import { arrows, COMMANDS, key, keymapWith, type Command, type CommandContext } from "../keys";
import type { Cuboid } from "../model/shape";
import { nudged, reshapeCuboids, stretched } from "./actions";
import { flipped, quarterTurned, turned } from "./cuboids";
import { display, POINT_SIZES } from "./display";
import { LidarStage } from "./LidarStage";

const TURN_STEP = MathUtils.degToRad(0.5);
const WASD = { W: [0, -1], A: [-1, 0], S: [0, 1], D: [1, 0] };

export const stageOf = ({ stage }: CommandContext) => (stage instanceof LidarStage ? stage : null);

const reshapes = (label: string, reshape: (box: Cuboid) => Cuboid) => (context: CommandContext) =>
  reshapeCuboids(context.store, label, reshape);

const toggles = (name: "hideGround" | "overlay") => () =>
  display.setState((state) => ({ [name]: !state[name] }));

const nudge = (steps: number) => (context: CommandContext, dx: number, dy: number) =>
  stageOf(context)?.push("nudging", (box, lens) => nudged(box, lens, dx, dy, steps));

function stretch(context: CommandContext, dx: number, dy: number): void {
  stageOf(context)?.push("resizing", (box, lens) => stretched(box, lens, dx, dy));
}

function slide(context: CommandContext, index: number): void {
  const [dx = 0, dy = 0] = Object.values(WASD)[index] ?? [];
  nudge(1)(context, dx, dy);
}

function turn({ store }: CommandContext, index: number): void {
  reshapeCuboids(store, "turning", (box) => turned(box, index ? -TURN_STEP : TURN_STEP), "turning");
}

function resizePoints(_: CommandContext, index: number): void {
  const { min, max, step } = POINT_SIZES;
  const wanted = display.getState().pointSize + (index ? step : -step);
  display.setState({ pointSize: MathUtils.clamp(wanted, min, max) });
}

function changeColouring(): void {
  const byHeight = display.getState().colouring === "height";
  display.setState({ colouring: byHeight ? "intensity" : "height" });
}

const inSideView = (command: Command): Command => ({
  ...command,
  when: (context) => stageOf(context)?.overSideView === true,
});

const boxes = {
  shrink: key("Shrink to the points", ["X"], (context) => stageOf(context)?.shrink()),
  flip: key("Flip the heading", ["Shift+G"], reshapes("flipping", flipped)),
  quarterTurn: key("Make the left side the front", ["Shift+F"], reshapes("turning", quarterTurned)),
  nudge: arrows("Move by 2 cm", "", nudge(1)),
  shove: arrows("Move by 20 cm", "Shift+", nudge(10)),
  stretch: arrows("Resize by 2 cm", "Alt+", stretch),
};

const sideView = {
  slide: inSideView({ ...key("Move by 2 cm", Object.keys(WASD), slide, true), shown: "W+A+S+D" }),
  turn: inSideView(key("Turn left, right", ["Q", "E"], turn, true)),
  flipHere: inSideView({ ...boxes.flip, keys: ["G"] }),
};

const points = {
  colouring: key("Colour by height or intensity", ["Y"], changeColouring),
  ground: key("Hide the ground", ["U"], toggles("hideGround")),
  pointSize: key("Smaller, larger points", ["[", "]"], resizePoints, true),
  fromAbove: key("Look from above", ["Shift+Y"], (it) => stageOf(it)?.views.toggleFromAbove()),
  overlay: key("Show the points on the photo", ["O"], toggles("overlay")),
  enlarge: key("Enlarge the camera", ["F"], (context) => stageOf(context)?.views.toggleEnlarged()),
  nextCamera: key("Next camera", ["J"], (context) => stageOf(context)?.views.nextCamera()),
};

export const LIDAR_COMMANDS = { ...boxes, ...points };

export const keymap = keymapWith(
  {
    Checking: { confirm: { ...COMMANDS.confirm, keys: ["Enter", "A"] } },
    Labelling: { box: { ...COMMANDS.box, label: "New box: click an object, or draw" } },
    View: { fit: { ...COMMANDS.fit, label: "Show the whole scan" } },
    Cuboids: boxes,
    "With the pointer on a side view": sideView,
    "Points and cameras": points,
  },
  [
    ["Orbit; on the selected box, move it", "Drag"],
    ["Pan; or drag with Space held", "Right-drag"],
    ["Orbit, also while drawing", "Middle-drag"],
    ["Zoom at the pointer", "Wheel"],
    ["Go closer; in a side view, shrink", "Double-click"],
    ["Add to the selection", "Shift+Click"],
    ["Select an area", "Shift+Drag"],
    ["Select the box behind", "Alt+Click"],
    ["Add one box after another", "Shift+Draw"],
  ],
);
