/** What a person can do to objects, whatever their shape. */

import { v4 as uuid } from "uuid";

import { flaggedItems, goTo, visitOrder } from "./attention";
import type { AttributeValue, Item } from "./item";
import { besideItself, sameShape, type Shape } from "./shape";
import {
  commit,
  editableItems,
  select,
  selectedItems,
  type EditorState,
  type EditorStore,
} from "./store";

function editSelection(
  store: EditorStore,
  label: string,
  edit: (item: Item) => Item,
  run: string | null = null,
): void {
  const { items, selection, locked } = store.getState();
  const editable = ({ id }: Item) => selection.has(id) && !locked.has(id);
  const edited = items.map((item) => (editable(item) ? edit(item) : item));
  commit(store, label, edited, run);
}

/** An added object keeps its track unless that is on the frame already. */
export function add(store: EditorStore, label: string, added: readonly Item[]): boolean {
  const { items } = store.getState();
  const tracks = new Set(items.flatMap(({ track }) => track ?? []));
  const ids = added.map(({ id }) => id);
  const fitting = added.map((item) =>
    tracks.has(item.track ?? -1) ? { ...item, track: null } : item,
  );
  const taken = commit(store, label, [...items, ...fitting]);
  if (taken) select(store, ids);
  return taken;
}

/** In a scene, a box that the person has placed is a keyframe. */
function placed({ scene }: EditorState, item: Item): Item {
  return scene ? { ...item, origin: undefined, keyframe: !item.ignore } : item;
}

/** What the person does next rests on the selection's classes, so no suggestion may change them. */
function settleClasses(store: EditorStore): void {
  const { suggestions, selection } = store.getState();
  const settled = [...suggestions].map(
    ([id, old]) => [id, selection.has(id) ? { ...old, decided: true } : old] as const,
  );
  store.setState({ suggestions: new Map(settled) });
}

function attributeNames(state: EditorState, classId: number | null): string[] {
  const attributes = classId === null ? [] : (state.classes.get(classId)?.attributes ?? []);
  return attributes.map(({ name }) => name);
}

export function draw(
  store: EditorStore,
  shape: Shape,
  ignore: boolean,
  firstGuess = store.getState().activeClassId,
): void {
  const { classPinned, suggestions } = store.getState();
  const classId = ignore ? null : firstGuess;
  if (!ignore && classId === null) return;
  const item = { id: uuid(), classId, shape, ignore, attributes: {}, confirmed: false };
  if (!add(store, "drawing", [placed(store.getState(), item)]) || ignore) return;
  const awaited = { classes: [], pending: true, decided: classPinned };
  store.setState({ suggestions: new Map(suggestions).set(item.id, awaited) });
}

export function reshapeSelection(
  store: EditorStore,
  label: string,
  reshape: (shape: Shape) => Shape,
  run: string | null = null,
): void {
  const edit = (item: Item) => {
    const shape = reshape(item.shape);
    return sameShape(shape, item.shape) ? item : placed(store.getState(), { ...item, shape });
  };
  editSelection(store, label, edit, run);
}

export function removeSelection(store: EditorStore): void {
  const state = store.getState();
  const doomed = new Set(editableItems(state));
  const order = visitOrder(state);
  const successor = order[order.findLastIndex((item) => doomed.has(item)) + 1]?.id ?? null;
  const kept = state.items.filter((item) => !doomed.has(item));
  if (commit(store, "deletion", kept)) store.setState({ successor });
}

/** Relabels the selection, and makes this the class of new objects. With no selection, pins it. */
export function chooseClass(store: EditorStore, classId: number): void {
  const state = store.getState();
  const known = attributeNames(state, classId);
  editSelection(store, "relabelling", (item) => {
    if (item.classId === classId) return item;
    // Attributes that no class declares, such as imported ones, are not ours to drop.
    const lost = attributeNames(state, item.classId).filter((name) => !known.includes(name));
    const kept = Object.entries(item.attributes).filter(([name]) => !lost.includes(name));
    return { ...item, classId, ignore: false, attributes: Object.fromEntries(kept) };
  });
  settleClasses(store);
  const classPinned =
    !state.selection.size || (state.classPinned && state.activeClassId === classId);
  store.setState({ activeClassId: classId, classPinned });
}

export function ignoreSelection(store: EditorStore): void {
  settleClasses(store);
  editSelection(store, "ignoring", (item) => ({
    ...item,
    ignore: true,
    classId: null,
    attributes: {},
    track: null,
    keyframe: false,
    origin: undefined,
  }));
}

/** Sets an attribute on the selected objects whose class has it; null unsets it. */
export function setAttribute(
  store: EditorStore,
  name: string,
  value: AttributeValue | null,
  run: string | null = null,
): void {
  const state = store.getState();
  const edit = (item: Item) => {
    if (!attributeNames(state, item.classId).includes(name)) return item;
    const { [name]: previous, ...others } = item.attributes;
    return { ...item, attributes: value === null ? others : { ...others, [name]: value } };
  };
  editSelection(store, `change of ${name}`, edit, run);
  settleClasses(store);
}

export function toggleAttribute(store: EditorStore, name: string): void {
  const state = store.getState();
  const holders = editableItems(state).filter(({ classId }) =>
    attributeNames(state, classId).includes(name),
  );
  setAttribute(store, name, !holders.every(({ attributes }) => attributes[name] === true));
}

/** Marks the selection as right and moves on to the next flagged object, if there is one. */
export function confirmSelection(store: EditorStore): void {
  const before = store.getState();
  if (before.frozen) return;
  const confirmed = before.items.map((item) =>
    before.selection.has(item.id) ? { ...item, confirmed: true } : item,
  );
  // A reviewer's nod must not turn an acceptance into a fix.
  if (!before.underReview) commit(store, "confirmation", confirmed);
  const remarked = [...before.selection].filter((id) => before.remarks.has(id));
  if (remarked.length) store.setState({ answered: new Set([...before.answered, ...remarked]) });
  settleClasses(store);
  const waiting = flaggedItems(store.getState()).filter(({ id }) => !before.hidden.has(id));
  const next = waiting.find(({ id }) => !before.visited.has(id)) ?? waiting[0];
  if (next) return goTo(store, next.id);
  select(store, []);
  // After the last flag, the whole frame comes back into view for a look at what is missing.
  if (flaggedItems(before).length) store.setState({ reveal: { closeUp: false } });
}

export function setComment(store: EditorStore, id: string, text: string): void {
  const comments = new Map(store.getState().comments).set(id, text);
  if (!text) comments.delete(id);
  store.setState({ comments });
}

/** Makes an object of what the review queue thinks is missing. */
export function adoptGhost(store: EditorStore, ghost: Item): void {
  add(store, "adding", [placed(store.getState(), { ...ghost, mark: undefined })]);
}

/** The places that review points at, but for those that have been made objects. */
export function openGhosts({ ghosts, items }: Pick<EditorState, "ghosts" | "items">): Item[] {
  return ghosts.length ? openCandidates({ candidates: ghosts, items }) : [];
}

export function openCandidates({ candidates, items }: Pick<EditorState, "candidates" | "items">) {
  const present = new Set(items.map(({ id }) => id));
  return candidates.filter(({ id }) => !present.has(id));
}

export function acceptCandidate(store: EditorStore, id: string): void {
  const candidate = openCandidates(store.getState()).find((item) => item.id === id);
  if (candidate) add(store, "acceptance", [{ ...candidate, confirmed: true }]);
}

/** Gives the selected object each detector's own box in turn, then the fused one again. */
export function cycleSourceShapes(store: EditorStore): void {
  const state = store.getState();
  const [item, ...others] = selectedItems(state);
  const evidence = item && state.evidence.get(item.id);
  if (!evidence || others.length) return;
  const shapes = [evidence.proposed, ...evidence.sources]
    .map(({ shape }) => shape)
    .filter((shape, index, all) => all.findIndex((other) => sameShape(other, shape)) === index);
  const next = shapes[(shapes.findIndex((s) => sameShape(s, item.shape)) + 1) % shapes.length];
  if (next) reshapeSelection(store, "change of box", () => next, "sources");
}

export function copySelection(store: EditorStore): void {
  const clipboard = selectedItems(store.getState());
  if (clipboard.length) store.setState({ clipboard });
  settleClasses(store);
}

/** Pastes in place, as suits the next frame of a sequence, or aside if the place is taken. */
export function paste(store: EditorStore, intoFrame = (shape: Shape) => shape): void {
  const { clipboard, items } = store.getState();
  const taken = ({ shape }: Item) => items.some((item) => sameShape(item.shape, shape));
  let copies = clipboard.map((item) => ({ ...item, id: uuid(), confirmed: false }));
  for (let tries = 0; tries <= items.length && copies.some(taken); tries++) {
    copies = copies.map((copy) => ({ ...copy, shape: besideItself(copy.shape) }));
  }
  const fitted = copies.map((copy) => ({ ...copy, shape: intoFrame(copy.shape) }));
  add(
    store,
    "pasting",
    fitted.map((copy) => placed(store.getState(), copy)),
  );
}

/** Adds the objects to a set, or takes them out if all are in it. */
export function toggleIn(set: ReadonlySet<string>, ids: Iterable<string>): Set<string> {
  const toggled = new Set(ids);
  return [...toggled].every((id) => set.has(id))
    ? new Set([...set].filter((id) => !toggled.has(id)))
    : new Set([...set, ...toggled]);
}

export function toggleMark(
  store: EditorStore,
  mark: "hidden" | "locked",
  ids: Iterable<string> = store.getState().selection,
): void {
  store.setState({ [mark]: toggleIn(store.getState()[mark], ids) });
}

export function toggleAllHidden(store: EditorStore): void {
  const { hidden, items } = store.getState();
  store.setState({ hidden: new Set(hidden.size ? [] : items.map(({ id }) => id)) });
}

export function selectAll(store: EditorStore): void {
  const { hidden, items } = store.getState();
  const shown = items.map(({ id }) => id).filter((id) => !hidden.has(id));
  select(store, shown);
}
