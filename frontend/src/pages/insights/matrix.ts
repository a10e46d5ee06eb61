import type { Schemas } from "../../api/client";

export type Cell = Schemas["ConfusionCell"];

export const OUTCOMES = {
  right: { label: "Right", color: "teal-8" },
  wrong: { label: "Wrong class", color: "red-8" },
  missed: { label: "Missed", color: "orange-9" },
  false: { label: "False alarms", color: "grape-8" },
};
export type Outcome = keyof typeof OUTCOMES;

export function outcomeOf({ true: truth, predicted }: Cell): Outcome {
  if (truth === null) return "false";
  if (predicted === null) return "missed";
  return truth === predicted ? "right" : "wrong";
}

export interface Row {
  total: number;
  cells: Cell[];
}

export interface Matrix {
  /** The classes that occur, as truth or as prediction; those with most objects first. */
  order: number[];
  /** By true class; null is background. */
  rows: Map<number | null, Row>;
  totals: Record<Outcome, number>;
  mistakes: Cell[];
}

export function arrange(confusion: Cell[]): Matrix {
  // A false alarm of another detector, at which this one rightly kept quiet, is no event here.
  const cells = confusion.filter((cell) => cell.count && (cell.true ?? cell.predicted) !== null);
  const rows = new Map<number | null, Row>();
  const totals = { right: 0, wrong: 0, missed: 0, false: 0 };
  for (const cell of cells) {
    const row = rows.get(cell.true) ?? { total: 0, cells: [] };
    row.total += cell.count;
    row.cells.push(cell);
    rows.set(cell.true, row);
    totals[outcomeOf(cell)] += cell.count;
  }
  const objects = (id: number) => rows.get(id)?.total ?? 0;
  const order = [...new Set(cells.flatMap((cell) => [cell.true, cell.predicted]))]
    .filter((id) => id !== null)
    .sort((a, b) => objects(b) - objects(a) || a - b);
  const mistakes = cells.filter((c) => outcomeOf(c) !== "right").sort((a, b) => b.count - a.count);
  return { order, rows, totals, mistakes };
}
