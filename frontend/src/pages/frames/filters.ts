import { useSearchParams } from "react-router";

import { STATUSES, type Status } from "../common/statuses";

export interface Filters {
  status?: Status;
  flagged?: boolean;
  failed?: boolean;
  approved?: boolean;
  assigned_to?: number;
  search?: string;
}

export const NO_FILTERS: Filters = {
  status: undefined,
  flagged: undefined,
  failed: undefined,
  approved: undefined,
  assigned_to: undefined,
  search: undefined,
};

/** The grid's filters live in the address, so that a view can be reloaded and shared. */
export function useFilters(): [Filters, (change: Filters) => void] {
  const [params, setParams] = useSearchParams();
  const filters: Filters = {
    status: (Object.keys(STATUSES) as Status[]).find((name) => name === params.get("status")),
    flagged: params.get("flagged") === "true" || undefined,
    failed: params.get("failed") === "true" || undefined,
    approved: params.get("approved") === "true" || undefined,
    assigned_to: Number(params.get("assigned_to")) || undefined,
    search: params.get("search") || undefined,
  };
  const update = (change: Filters) => {
    // The address itself, since `params` lags behind a change made a moment ago.
    const next = new URLSearchParams(location.search);
    for (const [name, value] of Object.entries(change)) {
      if (value) next.set(name, String(value));
      else next.delete(name);
    }
    setParams(next, { replace: true });
  };
  return [filters, update];
}
