/** Which objects need a look, why, and in what order they are visited. */

import type { Item, Reason } from "./item";
import { sameShape } from "./shape";
import { select, type EditorState, type EditorStore } from "./store";

const REASONS: Record<string, Reason> = {
  class: { short: "class?", long: "The class is uncertain." },
  position: { short: "edges?", long: "The edges may be off." },
  heading: { short: "heading?", long: "The detectors disagree on which way it faces." },
  lone_vote: { short: "one detector", long: "Only one detector saw this." },
  doubtful: { short: "real?", long: "This may be a false alarm." },
};

function reasonFor(flag: string): Reason {
  const words = flag.replaceAll("_", " ");
  return REASONS[flag] ?? { short: words, long: `Flagged for: ${words}.` };
}

/** The flags and remarks that still stand: confirming or correcting an object answers them. */
export function openReasons(state: EditorState, item: Item): readonly Reason[] {
  const evidence = state.evidence.get(item.id);
  const remarks = state.answered.has(item.id) ? undefined : state.remarks.get(item.id);
  const flags = item.confirmed || item.ignore ? undefined : evidence?.flags;
  if (!evidence || !(remarks ?? flags?.length) || item.mark) return [];
  const { classId, shape } = evidence.proposed;
  if (item.classId !== classId || !sameShape(item.shape, shape)) return [];
  return [...(remarks ?? []), ...(flags ?? []).map(reasonFor)];
}

export function flaggedItems(state: EditorState): Item[] {
  return state.items.filter((item) => openReasons(state, item).length > 0);
}

/**
 * Objects with remarks, those that came flagged, then the rest, the least sure first.
 * No edit moves an object.
 */
export function visitOrder(state: Pick<EditorState, "items" | "evidence" | "remarks">): Item[] {
  const { items, evidence, remarks } = state;
  const places = new Map([...remarks.keys()].map((id, place) => [id, place - remarks.size]));
  const rank = ({ id }: Item) => places.get(id) ?? (evidence.get(id)?.flags.length ? 0 : 1);
  const sureness = (item: Item) => evidence.get(item.id)?.confidence ?? 1;
  return items.toSorted((a, b) => rank(a) - rank(b) || sureness(a) - sureness(b));
}

export function goTo(store: EditorStore, id: string): void {
  select(store, [id]);
  store.setState({ reveal: { closeUp: false } });
}

/** Selects the next or previous object. Going forward, no flag is passed over unseen. */
export function visit(store: EditorStore, direction: 1 | -1): void {
  const state = store.getState();
  const shown = ({ id }: Item) => !state.hidden.has(id);
  const order = visitOrder(state).filter(shown);
  const current = order.findIndex(({ id }) => state.selection.has(id));
  let target = order.at(
    current < 0 ? Math.min(direction, 0) : (current + direction) % order.length,
  );
  if (direction === 1) {
    target = order.find(({ id }) => id === state.successor) ?? target;
    const flagged = flaggedItems(state).filter(shown);
    if (target && !flagged.includes(target)) {
      target = flagged.find(({ id }) => !state.visited.has(id)) ?? target;
    }
  }
  if (target) goTo(store, target.id);
}

/** Other classes that the object may have, likeliest first. The proposed one leads once left. */
export function likelyClasses(state: EditorState, item: Item) {
  const evidence = state.evidence.get(item.id);
  if (item.ignore) return [];
  const alternatives = evidence?.alternatives ?? state.suggestions.get(item.id)?.classes ?? [];
  const named = evidence ? [evidence.proposed, ...alternatives, ...evidence.sources] : alternatives;
  const ids = named.flatMap(({ classId }) => classId ?? []);
  return [...new Set(ids)].flatMap((id) => {
    const labelClass = state.classes.get(id);
    if (!labelClass || labelClass.archived || id === item.classId) return [];
    const probability = alternatives.find(({ classId }) => classId === id)?.probability ?? null;
    return { labelClass, probability };
  });
}
