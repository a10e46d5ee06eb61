import type { operations } from "../../api/schema";

export type ExportQuery = NonNullable<operations["report_export"]["parameters"]["query"]>;

export interface Filter {
  scenes: string[];
  names: string[];
  classes: string[];
  rounds: string[];
  annotators: string[];
  /** As a `datetime-local` field gives it, in the browser's time zone. */
  since: string;
}

export const NO_FILTER: Filter = {
  scenes: [],
  names: [],
  classes: [],
  rounds: [],
  annotators: [],
  since: "",
};

export function filterQuery({ since, rounds, ...lists }: Filter): ExportQuery {
  const moment = new Date(since);
  const isTime = !Number.isNaN(moment.getTime());
  return { ...lists, rounds: rounds.map(Number), ...(isTime && { since: moment.toISOString() }) };
}

export function downloadPath(projectId: number, query: ExportQuery): string {
  const pairs = Object.entries(query).flatMap(([key, values]) =>
    [values].flat().flatMap((value) => (value ? [[key, String(value)]] : [])),
  );
  return `/api/projects/${projectId}/export?${new URLSearchParams(pairs)}`;
}
