import type { Schemas } from "../../api/client";

const HOUR = 3600;
const MOST_HOURS = 36;

/** Submissions by person, for each hour or, over a longer time, each of the reader's own days. */
export function timetable(people: Pick<Schemas["PersonInsight"], "id" | "hours">[]) {
  const times = people.flatMap(({ hours }) => hours.map(({ at }) => at));
  const [first, last] = [Math.min(...times), Math.max(...times)];
  const unit = last - first > MOST_HOURS * HOUR ? "day" : "hour";
  const format = new Intl.DateTimeFormat(undefined, {
    month: "short",
    day: "numeric",
    ...(unit === "hour" && { hour: "2-digit", minute: "2-digit" }),
  });
  // Times when nobody worked get a row too.
  const counts = new Map<string, Record<number, number>>();
  for (let at = first; at <= last; at += HOUR) counts.set(format.format(1000 * at), {});
  for (const { id, hours } of people) {
    for (const { at, submissions } of hours) {
      const row = counts.get(format.format(1000 * at))!;
      row[id] = (row[id] ?? 0) + submissions;
    }
  }
  return { unit, rows: [...counts].map(([when, row]) => ({ when, ...row })) };
}
