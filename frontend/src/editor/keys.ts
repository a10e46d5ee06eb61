/** The keyboard. The help overlay and the tooltips are drawn from these same tables. */

import type { Medium, Stage } from "./medium";
import { likelyClasses, visit } from "./model/attention";
import { ALTERNATIVE_KEYS } from "./model/classes";
import { DIGIT_KEYS } from "./model/digits";
import * as edits from "./model/edits";
import { redo, select, selectedItems, undo, type EditorStore, type ToolName } from "./model/store";
import type { SceneControl, TrackDialog } from "./scene/SceneControl";
import type { Session } from "./session/Session";

export type Overlay = "help" | "classes" | "guidelines" | "history" | "verdict";

export interface CommandContext {
  readonly session: Session;
  readonly scene: SceneControl;
  readonly store: EditorStore;
  readonly medium: Medium;
  readonly stage: Stage | null;
  readonly showOverlay: (overlay: Overlay | null) => void;
}

export interface Command {
  readonly label: string;
  readonly keys: readonly string[];
  /** How the help names the keys, where it does not list them one by one. */
  readonly shown?: string;
  /** It goes on while the key is held. */
  readonly repeats?: boolean;
  /** It leaves a drag going, where any other command ends it. */
  readonly duringDrag?: boolean;
  /** While this holds, it takes its keys from the commands that have no such condition. */
  when?(context: CommandContext): boolean;
  /** `index` is the place of the pressed key in `keys`. */
  run(context: CommandContext, index: number): unknown;
}

export const PANEL_ID = "editor-panel";
export const COMMENT_ID = "editor-comment";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** The four arrow keys. `dy` counts downwards. */
export function arrows(
  label: string,
  modifiers: string,
  push: (context: CommandContext, dx: number, dy: number) => unknown,
): Command {
  return {
    label,
    keys: Object.keys(ARROWS).map((key) => modifiers + key),
    shown: `${modifiers}Arrows`,
    repeats: true,
    run(context, index) {
      const [dx = 0, dy = 0] = Object.values(ARROWS)[index] ?? [];
      push(context, dx, dy);
    },
  };
}

export function key(label: string, keys: string[], run: Command["run"], repeats = false): Command {
  return { label, keys, run, repeats };
}

const duringDrag = (command: Command): Command => ({ ...command, duringDrag: true });

const onStore = (action: (store: EditorStore) => void) => (context: CommandContext) =>
  action(context.store);

function stepTo(neighbour: "previous_id" | "next_id") {
  return ({ session }: CommandContext) => {
    const frameId = session.state.getState().task?.frame[neighbour] ?? null;
    return frameId !== null && session.open(frameId);
  };
}

function toggleTool(tool: ToolName) {
  return onStore((store) => {
    if (store.getState().frozen) return;
    // With nothing selected, a class key now chooses the class of the box to be drawn.
    select(store, []);
    store.setState({ tool: store.getState().tool === tool ? "select" : tool, hovered: null });
  });
}

const toggle = (name: "showCandidates" | "showLabels") =>
  onStore((store) => store.setState({ [name]: !store.getState()[name] }));

function cancel({ stage, store }: CommandContext): void {
  const drawing = store.getState().tool !== "select";
  if (drawing) store.setState({ tool: "select" });
  else if (!stage?.cancel()) select(store, []);
}

function takeAlternative({ store }: CommandContext, index: number): void {
  const [item, ...others] = selectedItems(store.getState());
  const choice = item && !others.length && likelyClasses(store.getState(), item)[index];
  if (choice) edits.chooseClass(store, choice.labelClass.id);
}

function takeClass({ store }: CommandContext, index: number): void {
  const { classes, digits } = store.getState();
  const choice = classes.get(digits.classIds[index] ?? -1);
  if (choice && !choice.archived) edits.chooseClass(store, choice.id);
}

function submit({ session, store, showOverlay }: CommandContext): unknown {
  if (session.reviewing && !session.state.getState().task?.review?.may_approve) return;
  // Whoever has written comments may well mean to reject.
  const unsure = session.reviewing && store.getState().comments.size > 0;
  return unsure ? showOverlay("verdict") : session.submit();
}

function reject({ store, session, showOverlay }: CommandContext): void {
  if (store.getState().underReview && !session.state.getState().conflict) showOverlay("verdict");
}

function comment(context: CommandContext): void {
  const field = document.getElementById(COMMENT_ID);
  if (field) field.focus();
  else reject(context);
}

function showHistory({ session, scene, showOverlay }: CommandContext): void {
  scene.player.leave();
  const { task, conflict, activity } = session.state.getState();
  if (task?.frame.revision && !conflict && !activity) showOverlay("history");
}

const frames = {
  submit: key("Submit and go on", ["Ctrl+Enter"], submit),
  skip: key("Skip for now", ["Shift+S"], ({ session }) => session.skip()),
  back: key("Back to the frame you saw last", ["B"], ({ session }) => session.back()),
  nextFrame: key("Next frame, without submitting", ["PageDown"], stepTo("next_id"), true),
  previousFrame: key("Previous frame", ["PageUp"], stepTo("previous_id"), true),
  save: key("Save the draft at once", ["Ctrl+S"], ({ session }) => session.flush()),
};

const reviewing = {
  comment: key("Comment on the object", ["Shift+N"], comment),
  reject: key("Reject; Ctrl+Enter accepts or fixes", ["Shift+R"], reject),
  history: key("History of the frame", ["Shift+L"], showHistory),
  guidelines: key("Guidelines", ["F2"], ({ showOverlay }) => showOverlay("guidelines")),
};

const checking = {
  nextObject: key(
    "Next object, the least sure first",
    ["Tab"],
    ({ store }) => visit(store, 1),
    true,
  ),
  previousObject: key("Previous object", ["Shift+Tab"], ({ store }) => visit(store, -1), true),
  confirm: key("Confirm, and go to the next flag", ["Enter"], onStore(edits.confirmSelection)),
  alternative: key("Take a likely other class", ALTERNATIVE_KEYS, takeAlternative),
  sourceBox: key("Try each detector's box", ["V"], onStore(edits.cycleSourceShapes)),
  candidates: key("Show the less likely candidates", ["G"], toggle("showCandidates")),
  remove: key("Delete", ["Delete", "Backspace"], onStore(edits.removeSelection)),
};

const labelling = {
  box: key("New box", ["N"], toggleTool("box")),
  ignore: key("New ignore region", ["I"], toggleTool("ignore")),
  digit: { ...key("A class in the bar", DIGIT_KEYS, takeClass), shown: "1 … 0" },
  classes: key("Search the classes", ["C", "/"], ({ showOverlay }) => showOverlay("classes")),
  suggest: key("Let new boxes take the suggested class", ["S"], ({ store }) =>
    store.setState({ classPinned: false }),
  ),
  occluded: key("Occluded", ["Q"], ({ store }) => edits.toggleAttribute(store, "occluded")),
  makeIgnored: key("Turn into an ignore region", ["Shift+I"], onStore(edits.ignoreSelection)),
  panel: key("Go to the attributes", ["P"], () =>
    document.querySelector<HTMLElement>(`#${PANEL_ID} :is(input, select):enabled`)?.focus(),
  ),
};

const editing = {
  undo: key("Undo", ["Ctrl+Z"], onStore(undo), true),
  redo: key("Redo", ["Ctrl+Shift+Z", "Ctrl+Y"], onStore(redo), true),
  copy: key("Copy", ["Ctrl+C"], onStore(edits.copySelection)),
  paste: key("Paste, also on another frame", ["Ctrl+V"], ({ stage }) => stage?.paste()),
  selectAll: key("Select all", ["Ctrl+A"], onStore(edits.selectAll)),
  cancel: duringDrag(key("Cancel, or select nothing", ["Escape"], cancel)),
};

const viewing = {
  closeUp: key("Zoom to the selection", ["Z"], ({ store }) =>
    store.setState({ reveal: { closeUp: true } }),
  ),
  fit: key("Show the whole frame", ["Shift+Z"], ({ stage }) => stage?.fit()),
  zoomIn: duringDrag(key("Zoom in", ["+", "="], ({ stage }) => stage?.zoomBy(1.25), true)),
  zoomOut: duringDrag(key("Zoom out", ["-"], ({ stage }) => stage?.zoomBy(0.8), true)),
  hide: key("Hide or show", ["H"], ({ store }) => edits.toggleMark(store, "hidden")),
  hideAll: key("Hide or show all", ["Shift+H"], onStore(edits.toggleAllHidden)),
  lock: key("Lock or unlock", ["L"], ({ store }) => edits.toggleMark(store, "locked")),
  labels: duringDrag(key("Show names on the boxes", ["T"], toggle("showLabels"))),
  help: key("Keys and mouse", ["?", "F1"], ({ showOverlay }) => showOverlay("help")),
};

const ask = (dialog: TrackDialog) => (context: CommandContext) => context.scene.ask(dialog);

const scenes = {
  play: key("Play or pause", ["Shift+P"], ({ scene }) => scene.playOrPause()),
  keyframe: key("Keyframe", ["K"], ({ scene }) => scene.toggleKeyframe()),
  previousKeyframe: key("Previous keyframe", [","], ({ scene }) => scene.goToKeyframe(-1)),
  nextKeyframe: key("Next keyframe", ["."], ({ scene }) => scene.goToKeyframe(1)),
  interpolate: key("Interpolate between keyframes", ["Shift+K"], ask("interpolate")),
  merge: key("Merge into another track", ["M"], ask("merge")),
  split: key("Split the track here", ["Shift+M"], ask("split")),
  trackClass: key("This class for the whole track", ["Shift+C"], ask("class")),
  trackSize: key("This size for the whole track", ["Shift+B"], ask("size")),
};

type CommandGroups = Record<string, Record<string, Command>>;

const GROUPS: CommandGroups = {
  Checking: checking,
  Labelling: labelling,
  Frames: frames,
  Editing: editing,
  View: viewing,
  Scenes: scenes,
  Review: reviewing,
};

/** The commands of every editor. A keymap may give them other keys and words. */
export const COMMANDS = {
  ...frames,
  ...checking,
  ...labelling,
  ...editing,
  ...viewing,
  ...scenes,
  ...reviewing,
};

export interface Keymap {
  readonly groups: CommandGroups;
  readonly commands: typeof COMMANDS & Record<string, Command>;
  /** For the help: what the mouse does, and how. */
  readonly mouse: readonly (readonly [string, string])[];
}

/** Adds one kind of project's commands. One with a shared command's name takes its place. */
export function keymapWith(own: CommandGroups, mouse: Keymap["mouse"]): Keymap {
  const titles = Object.keys({ ...GROUPS, ...own });
  const groups = Object.fromEntries(titles.map((t) => [t, { ...GROUPS[t], ...own[t] }]));
  const all = Object.values(groups).flatMap((group) => Object.entries(group));
  return { groups, commands: { ...COMMANDS, ...Object.fromEntries(all) }, mouse };
}

function commandFor(chord: string, context: CommandContext): Command | undefined {
  const { commands } = context.medium.keymap;
  const bound = Object.values(commands).filter(({ keys }) => keys.includes(chord));
  return bound.find((one) => one.when?.(context)) ?? bound.find((one) => !one.when);
}

type KeyPress = Pick<KeyboardEvent, "key" | "code" | "ctrlKey" | "metaKey" | "altKey" | "shiftKey">;

/** Names a key press as the tables do, on any keyboard layout. Cmd counts as Ctrl. */
export function chordOf(event: KeyPress): string {
  const [, row, printed] = /^(Digit|Key)(.)$/.exec(event.code) ?? [];
  // French keyboards need Shift for digits, and Cyrillic or Greek ones have no Latin letters.
  const byPlace = row === "Digit" ? !event.shiftKey : row === "Key" && event.key > "~";
  const name = byPlace && printed ? printed : event.key;
  const isSymbol = name.length === 1 && !/[a-z]/i.test(name);
  return [
    event.ctrlKey || event.metaKey ? "Ctrl+" : "",
    event.altKey ? "Alt+" : "",
    event.shiftKey && !isSymbol ? "Shift+" : "",
    name.length === 1 ? name.toUpperCase() : name,
  ].join("");
}

export function handleKey(event: KeyboardEvent, context: CommandContext): void {
  const chord = chordOf(event);
  const target = event.target as HTMLElement;
  if (target.closest("[role=dialog], [role=menu]")) return;
  if (target !== document.body) {
    const typing = target.matches("select, textarea, input:not([type=checkbox], [type=radio])");
    if (chord === "Escape" || (typing && chord === "Enter")) return target.blur();
    // A control that has the focus keeps the keys that work it.
    if (typing ? chord !== "Ctrl+Enter" : /^(Shift\+)?(Tab|Enter|Arrow)/.test(chord)) return;
  }
  const command = commandFor(chord, context);
  if (!command) return;
  event.preventDefault();
  if (event.repeat && !command.repeats) return;
  // No key may act on the open frame while another is on the stage.
  const { player } = context.scene;
  if (player.watching && chord === "Escape") return player.leave();
  if (player.watching && !command.duringDrag) return void player.land();
  // Otherwise a key that moves the selection would hand the drag to another box.
  if (!command.duringDrag) context.stage?.finishDrag();
  command.run(context, command.keys.indexOf(chord));
}
