import { activeClasses, finders, type ObjectClass, type Project } from "../common/queries";

/** By class id: how many of the detectors at work can propose it. */
export function detectorsByClass(project: Project): Map<number | null, number> {
  const counts = new Map<number | null, number>();
  for (const { status, class_map } of finders(project)) {
    if (status !== "active") continue;
    for (const id of new Set(class_map)) counts.set(id, (counts.get(id) ?? 0) + 1);
  }
  return counts;
}

/** The classes that no detector will ever propose; none while that is too early to say. */
export function unknownClasses(project: Project): ObjectClass[] {
  const known = detectorsByClass(project);
  if (!known.size || finders(project).some(({ status }) => status === "loading")) return [];
  return activeClasses(project).filter(({ id }) => !known.has(id));
}
