import { Pagination } from "@mantine/core";
import { useState } from "react";

/** One page of a long list, and the control that turns the pages. */
export function usePaged<Item>(items: Item[], size: number) {
  const [wanted, setPage] = useState(1);
  const total = Math.ceil(items.length / size);
  const page = Math.max(1, Math.min(wanted, total));
  return {
    shown: items.slice((page - 1) * size, page * size),
    pager: total > 1 && <Pagination size="sm" total={total} value={page} onChange={setPage} />,
    showLast: () => setPage(Infinity),
  };
}
