import type { Item, LabelClass } from "./item";

type Classes = ReadonlyMap<number, LabelClass>;

export const ALTERNATIVE_KEYS = ["W", "E", "R"];

const IGNORE = { name: "Ignore region", color: "#aab1c5" };
const UNKNOWN = { name: "unknown class", color: "#aab1c5" };

export function usableClasses(classes: Classes): LabelClass[] {
  return [...classes.values()].filter(({ archived }) => !archived);
}

export function classLook(classes: Classes, classId: number | null) {
  return (classId === null ? undefined : classes.get(classId)) ?? UNKNOWN;
}

export function itemLook(classes: Classes, item: Item) {
  const { name, color } = item.ignore ? IGNORE : classLook(classes, item.classId);
  return { name, color: item.mark?.color ?? color };
}

/** The classes whose names hold the query: exact, then by first letters, otherwise in order. */
export function searchClasses(classes: readonly LabelClass[], query: string): LabelClass[] {
  const wanted = query.trim().toLowerCase();
  const rank = ({ name }: LabelClass) =>
    name.toLowerCase() === wanted ? 0 : name.toLowerCase().startsWith(wanted) ? 1 : 2;
  return classes
    .filter(({ name }) => name.toLowerCase().includes(wanted))
    .sort((a, b) => rank(a) - rank(b));
}
