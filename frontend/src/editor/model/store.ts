import { createStore, type StoreApi } from "zustand/vanilla";

import { usableClasses } from "./classes";
import { counted, dealt, filled, NO_DIGITS, type Digits } from "./digits";
import { apply, diff, EMPTY_HISTORY, invert, type History, type Step } from "./history";
import type { Evidence, Item, LabelClass, Reason, Suggestion } from "./item";
import type { Shape } from "./shape";

export type ToolName = "select" | "box" | "ignore";

/** What a frame brings to the editor. */
export interface FrameContent {
  readonly items: readonly Item[];
  readonly candidates: readonly Item[];
  readonly evidence: ReadonlyMap<string, Evidence>;
  readonly scene?: string | null;
  readonly underReview?: boolean;
  /** What review has to say about objects, the weightiest first. */
  readonly remarks?: ReadonlyMap<string, readonly Reason[]>;
  /** The same about places that have no object. */
  readonly ghosts?: readonly Item[];
}

/** The key of the comment that is on no object. */
export const WHOLE_FRAME = "";

interface FrameState extends Required<FrameContent> {
  /** The objects whose remarks the person has waved through. */
  readonly answered: ReadonlySet<string>;
  /** What a reviewer has typed and not yet sent, by object. */
  readonly comments: ReadonlyMap<string, string>;
  readonly history: History;
  /** For the boxes drawn since the frame was opened. */
  readonly suggestions: ReadonlyMap<string, Suggestion>;
  /** Names the run of like edits, such as nudges, that the last step may still absorb. */
  readonly openRun: string | null;
  readonly selection: ReadonlySet<string>;
  /** Objects that have been selected on their own, so that Tab knows what is still unseen. */
  readonly visited: ReadonlySet<string>;
  /** Where Tab goes on after the selected object was deleted. */
  readonly successor: string | null;
  readonly hidden: ReadonlySet<string>;
  readonly locked: ReadonlySet<string>;
  readonly hovered: string | null;
  /** The one detector whose box is singled out. */
  readonly hoveredDetector: number | null;
  /** Another version of the frame, shown in place of `items` for comparison. */
  readonly compared: readonly Item[] | null;
  /** Asks the stage to show a shape, else the selection, else the frame; a new object each time. */
  readonly reveal: { readonly closeUp: boolean; readonly shape?: Shape } | null;
}

export interface EditorState extends FrameState {
  readonly classes: ReadonlyMap<number, LabelClass>;
  readonly detectors: ReadonlyMap<number, { readonly name: string; readonly color: string }>;
  /** No edit is taken, as while a submit is under way. */
  readonly frozen: boolean;
  /** Settles once the edits that wait for the server, such as fitted cuboids, are made. */
  readonly awaited: Promise<unknown> | null;
  readonly tool: ToolName;
  /** The class of the next new object. */
  readonly activeClassId: number | null;
  /** The person chose that class for drawing, so no suggestion replaces it. */
  readonly classPinned: boolean;
  readonly digits: Digits;
  readonly clipboard: readonly Item[];
  /** The track that the timeline shows. */
  readonly followedTrack: number | null;
  readonly showCandidates: boolean;
  readonly showLabels: boolean;
}

export type EditorStore = StoreApi<EditorState>;

const NONE: ReadonlySet<string> = new Set();

const EMPTY_FRAME: FrameState = {
  items: [],
  candidates: [],
  evidence: new Map(),
  scene: null,
  underReview: false,
  remarks: new Map(),
  ghosts: [],
  answered: NONE,
  comments: new Map(),
  history: EMPTY_HISTORY,
  suggestions: new Map(),
  openRun: null,
  selection: NONE,
  visited: NONE,
  successor: null,
  hidden: NONE,
  locked: NONE,
  hovered: null,
  hoveredDetector: null,
  compared: null,
  reveal: null,
};

export function createEditorStore(): EditorStore {
  return createStore<EditorState>(() => ({
    ...EMPTY_FRAME,
    classes: new Map(),
    detectors: new Map(),
    frozen: false,
    awaited: null,
    tool: "select",
    activeClassId: null,
    classPinned: false,
    digits: NO_DIGITS,
    clipboard: [],
    followedTrack: null,
    showCandidates: false,
    showLabels: true,
  }));
}

/** Shows a frame. This cannot be undone. */
export function loadFrame(store: EditorStore, content: FrameContent): void {
  const { classes, digits: before, items: left, scene, clipboard } = store.getState();
  const digits = dealt(counted(before, left), usableClasses(classes), content.items);
  store.setState({ ...EMPTY_FRAME, ...content, tool: "select", digits });
  if (scene === store.getState().scene) return;
  // A track's number means something else in another scene.
  const trackless = clipboard.map((item) => ({ ...item, track: null }));
  store.setState({ clipboard: trackless, followedTrack: null });
}

export function setClasses(store: EditorStore, list: readonly LabelClass[]): void {
  const usable = list.filter((labelClass) => !labelClass.archived);
  const { activeClassId, classPinned, digits } = store.getState();
  const active = usable.find(({ id }) => id === activeClassId) ?? usable[0];
  store.setState({
    classes: new Map(list.map((labelClass) => [labelClass.id, labelClass])),
    activeClassId: active?.id ?? null,
    classPinned: classPinned && active?.id === activeClassId,
    digits: filled(digits, usable),
  });
}

/** Keeps the frame from being submitted or left before this edit is made. */
export function awaitEdit(store: EditorStore, edit: Promise<unknown>): void {
  const awaited = Promise.allSettled([store.getState().awaited, edit]).then(() => {
    if (store.getState().awaited === awaited) store.setState({ awaited: null });
  });
  store.setState({ awaited });
}

export function select(store: EditorStore, ids: Iterable<string>): void {
  const selection = new Set(ids);
  const { visited } = store.getState();
  store.setState({
    selection,
    visited: selection.size === 1 ? new Set([...visited, ...selection]) : visited,
    successor: null,
    openRun: null,
    hoveredDetector: null,
  });
}

export function selectedItems({ items, selection }: EditorState): Item[] {
  return selection.size ? items.filter((item) => selection.has(item.id)) : [];
}

export function revealedShapes(state: EditorState): Shape[] {
  const { shape } = state.reveal ?? {};
  return shape ? [shape] : selectedItems(state).map((item) => item.shape);
}

export function soleSelected(state: EditorState): Item | null {
  return state.selection.size === 1 ? (selectedItems(state)[0] ?? null) : null;
}

/** The selected objects that an edit may touch. */
export function editableItems(state: EditorState): Item[] {
  return selectedItems(state).filter((item) => !state.locked.has(item.id));
}

/**
 * Replaces the objects, as one undoable step, and says whether anything changed.
 * Edits that follow each other under the same `run` share a step.
 */
export function commit(
  store: EditorStore,
  label: string,
  items: readonly Item[],
  run: string | null = null,
): boolean {
  const state = store.getState();
  if (state.frozen || diff(state.items, items).length === 0) return false;
  const { past } = state.history;
  const absorbed = run !== null && run === state.openRun ? past.at(-1) : undefined;
  const start = absorbed ? apply(state.items, invert(absorbed)) : state.items;
  const earlier = absorbed ? past.slice(0, -1) : past;
  const changes = diff(start, items);
  store.setState({
    items,
    history: { past: changes.length ? [...earlier, { label, changes }] : earlier, future: [] },
    openRun: changes.length ? run : null,
    selection: new Set(items.map(({ id }) => id).filter((id) => state.selection.has(id))),
  });
  return true;
}

export function undo(store: EditorStore): void {
  const { past, future } = store.getState().history;
  const step = past.at(-1);
  if (step) travel(store, invert(step), { past: past.slice(0, -1), future: [...future, step] });
}

export function redo(store: EditorStore): void {
  const { past, future } = store.getState().history;
  const step = future.at(-1);
  if (step) travel(store, step, { past: [...past, step], future: future.slice(0, -1) });
}

/** Applies a step and selects what it touched, so that the person sees what came back. */
function travel(store: EditorStore, step: Step, history: History): void {
  const state = store.getState();
  if (state.frozen) return;
  const selection = new Set(step.changes.flatMap(({ after }) => after?.id ?? []));
  const hidden = new Set([...state.hidden].filter((id) => !selection.has(id)));
  store.setState({ items: apply(state.items, step), history, openRun: null, selection, hidden });
}
