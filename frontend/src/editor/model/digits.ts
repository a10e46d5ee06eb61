/** Which classes are on the digit keys. They are dealt between frames, never during one. */

import type { Item, LabelClass } from "./item";

export const DIGIT_KEYS = ["1", "2", "3", "4", "5", "6", "7", "8", "9", "0"];

/** A frame counts half as much about fourteen frames later. */
const FADING = 0.95;

export interface Digits {
  /** The class on each key. */
  readonly classIds: readonly number[];
  /** By class id, how much the class was in recent frames. */
  readonly use: Readonly<Record<number, number>>;
}

export const NO_DIGITS: Digits = { classIds: [], use: {} };

/** Counts a frame that the person has worked on. */
export function counted({ classIds, use }: Digits, items: readonly Item[]): Digits {
  const faded = Object.fromEntries(Object.entries(use).map(([id, n]) => [id, n * FADING]));
  const counts = new Map<number, number>();
  for (const id of items.flatMap(({ classId }) => classId ?? [])) {
    counts.set(id, (counts.get(id) ?? 0) + 1);
  }
  // One crowd must not outweigh a class that is in every frame.
  for (const [id, count] of counts) faded[id] = (faded[id] ?? 0) + Math.log2(1 + count);
  return { classIds, use: faded };
}

/** Gives the keys to the classes most in use, `coming` included. One that stays keeps its key. */
export function dealt(
  digits: Digits,
  usable: readonly LabelClass[],
  coming: readonly Item[],
): Digits {
  const all = usable.map(({ id }) => id);
  if (all.length <= DIGIT_KEYS.length) return { ...digits, classIds: all };
  const { use } = counted(digits, coming);
  const held = [...new Set([...digits.classIds, ...all])].filter((id) => all.includes(id));
  const wanted = held.toSorted((a, b) => (use[b] ?? 0) - (use[a] ?? 0)).slice(0, DIGIT_KEYS.length);
  const before = digits.classIds.length ? digits.classIds : wanted;
  const newcomers = wanted.filter((id) => !before.includes(id));
  const classIds = DIGIT_KEYS.flatMap((_, key) => {
    const id = before[key];
    return id !== undefined && wanted.includes(id) ? id : (newcomers.shift() ?? []);
  });
  return { ...digits, classIds };
}

/** Puts classes on the keys that are still free, and moves none. */
export function filled(digits: Digits, usable: readonly LabelClass[]): Digits {
  const ids = new Set([...digits.classIds, ...usable.map(({ id }) => id)]);
  return { ...digits, classIds: [...ids].slice(0, DIGIT_KEYS.length) };
}
