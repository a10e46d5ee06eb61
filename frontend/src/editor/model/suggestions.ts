/** The classes that the server suggests for a box that the person drew. */

import { rewrite } from "./history";
import type { Alternative, Item, Suggestion } from "./item";
import type { EditorState, EditorStore } from "./store";

export interface Answer {
  readonly classes?: readonly Alternative[];
  readonly pending: boolean;
}

/** Offers the classes, and gives the box the likeliest unless the person has had their say. */
export function takeAnswer(store: EditorStore, id: string, answer: Answer): void {
  const state = store.getState();
  const earlier = state.suggestions.get(id);
  if (!earlier) return;
  const usable = ({ classId }: Alternative) => state.classes.get(classId)?.archived === false;
  const classes = answer.classes?.filter(usable) ?? earlier.classes;
  const given = mayName(state, id, earlier) ? classes[0]?.classId : undefined;
  const suggestion = {
    ...earlier,
    classes,
    pending: answer.pending,
    given: given ?? earlier.given,
  };
  store.setState({
    suggestions: new Map(state.suggestions).set(id, suggestion),
    ...(given !== undefined && asIfDrawnWith(state, id, given)),
  });
}

/** Whether the object has its class from a suggestion, and not from the person. */
export function isSuggested({ suggestions }: EditorState, item: Item): boolean {
  const suggestion = suggestions.get(item.id);
  return suggestion?.given === item.classId && !suggestion.decided && !item.confirmed;
}

function mayName(state: EditorState, id: string, { decided, given }: Suggestion): boolean {
  // Someone who has seen one suggestion and moved on would not notice a second.
  const watched = given === undefined || state.selection.has(id);
  return watched && !decided && !state.frozen && !state.locked.has(id);
}

function asIfDrawnWith({ items, history }: EditorState, id: string, classId: number) {
  const named = (item: Item) =>
    item.id === id && item.classId !== classId ? { ...item, classId } : item;
  return {
    items: items.some((item) => named(item) !== item) ? items.map(named) : items,
    history: rewrite(history, named),
  };
}
