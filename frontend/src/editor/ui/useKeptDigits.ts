import { useEffect } from "react";

import type { Digits } from "../model/digits";
import type { EditorStore } from "../model/store";

/** Keeps a person's digit keys from one visit to the next. */
export function useKeptDigits(store: EditorStore, userId: number, projectId: number): void {
  useEffect(() => {
    const key = `fuselabel:digits:${userId}:${projectId}`;
    const kept = localStorage.getItem(key);
    if (kept) store.setState({ digits: JSON.parse(kept) as Digits });
    return store.subscribe(({ digits }, before) => {
      try {
        if (digits !== before.digits) localStorage.setItem(key, JSON.stringify(digits));
      } catch {
        // With the storage full, the keys last as long as the tab.
      }
    });
  }, [store, userId, projectId]);
}
