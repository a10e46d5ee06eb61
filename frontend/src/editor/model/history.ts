import { sameItem, type Item } from "./item";

interface Change {
  /** Its place in the list that holds it, so that undoing a deletion restores the order. */
  readonly index: number;
  readonly before: Item | null;
  readonly after: Item | null;
}

/** One undoable edit, as plain data. */
export interface Step {
  readonly label: string;
  readonly changes: readonly Change[];
}

export interface History {
  readonly past: readonly Step[];
  readonly future: readonly Step[];
}

export const EMPTY_HISTORY: History = { past: [], future: [] };

export function diff(before: readonly Item[], after: readonly Item[]): Change[] {
  const remaining = new Map(before.map((item, index) => [item.id, { item, index }]));
  const changes: Change[] = [];
  after.forEach((item, index) => {
    const old = remaining.get(item.id)?.item ?? null;
    remaining.delete(item.id);
    if (old === item || (old && sameItem(old, item))) return;
    changes.push({ index, before: old, after: item });
  });
  for (const { item, index } of remaining.values()) {
    changes.push({ index, before: item, after: null });
  }
  return changes;
}

export function apply(items: readonly Item[], step: Step): Item[] {
  const replaced = new Map(step.changes.map(({ before, after }) => [before?.id, after]));
  const result = items.flatMap((item) =>
    replaced.has(item.id) ? (replaced.get(item.id) ?? []) : item,
  );
  for (const { index, before, after } of step.changes) {
    if (after && !before) result.splice(index, 0, after);
  }
  return result;
}

/** The history as it would be, had every version of every object gone through `edit`. */
export function rewrite({ past, future }: History, edit: (item: Item) => Item): History {
  const rewritten = (step: Step) => ({
    ...step,
    changes: step.changes.map(({ index, before, after }) => ({
      index,
      before: before && edit(before),
      after: after && edit(after),
    })),
  });
  return { past: past.map(rewritten), future: future.map(rewritten) };
}

export function invert(step: Step): Step {
  const changes = step.changes.map(({ index, before, after }) => ({
    index,
    before: after,
    after: before,
  }));
  return { ...step, changes };
}
