import type { ObjectClass } from "../common/queries";
import type { Colouring } from "./map/paint";
import type { Points } from "./map/points";

export type ColourBy = "status" | "cluster" | "class";

export interface Legend extends Colouring {
  /** By index into the palette. */
  labels: string[];
  counts: number[];
}

const PLAIN = "#6d7590";
const STATUSES = {
  "Not picked": PLAIN,
  Queued: "#ffb224",
  Started: "#8f86ff",
  Skipped: "#da77f2",
  Submitted: "#20c997",
  Rejected: "#ff6b6b",
};
// prettier-ignore
const HUES = [
  "#4dabf7", "#ff8787", "#69db7c", "#ffd43b", "#b197fc", "#3bc9db", "#ffa94d", "#f783ac",
  "#a9e34b", "#748ffc", "#38d9a9", "#e599f7",
];

function legend(values: Uint16Array, labels: string[], palette: string[]): Legend {
  const counts = palette.map(() => 0);
  for (const value of values) counts[value]!++;
  return { values, labels, palette, counts };
}

export const plain = ({ length }: Points) => legend(new Uint16Array(length), [], [PLAIN]);

export const byStatus = (values: Uint16Array) =>
  legend(values, Object.keys(STATUSES), Object.values(STATUSES));

export const byClass = (values: Uint16Array, classes: ObjectClass[]) =>
  legend(
    // The page may hear of a new class later than the server's colours do.
    values.map((value) => (value > classes.length ? 0 : value)),
    ["No boxes", ...classes.map(({ name }) => name)],
    [PLAIN, ...classes.map(({ color }) => color)],
  );

/** The hues repeat. The legend names the largest clusters, which have the first round of them. */
export function byCluster({ clusters }: Points, withCompany: number): Legend {
  const values = Uint16Array.from(clusters, (cluster) => {
    if (cluster >= withCompany) return 0;
    return 1 + (cluster < HUES.length ? cluster : HUES.length + (cluster % HUES.length));
  });
  const labels = ["Lone images", ...HUES.map((_, cluster) => clusterName(cluster))];
  return legend(values, labels, [PLAIN, ...HUES, ...HUES]);
}

export const clusterName = (cluster: number) => `Cluster ${cluster + 1}`;
export const clusterColour = (cluster: number) => HUES[cluster % HUES.length]!;
