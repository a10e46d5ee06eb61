/** How the scan is shown. The browser remembers it from one visit to the next. */

import { createStore } from "zustand/vanilla";

export interface Display {
  readonly colouring: "height" | "intensity";
  /** In pixels. */
  readonly pointSize: number;
  readonly hideGround: boolean;
  /** The points are also drawn on the photo. */
  readonly overlay: boolean;
  /** How much of the stage's width the side views take. */
  readonly sideShare: number;
}

export const POINT_SIZES = { min: 1, max: 6, step: 0.5 };

const KEY = "fuselabel:points";

export const display = createStore<Display>(() => ({
  colouring: "height",
  pointSize: 1.5,
  hideGround: false,
  overlay: false,
  sideShare: 0.29,
}));

/** Returns the function that stops it. */
export function rememberDisplay(): () => void {
  display.setState(JSON.parse(localStorage.getItem(KEY) ?? "{}") as Partial<Display>);
  return display.subscribe((state) => {
    try {
      localStorage.setItem(KEY, JSON.stringify(state));
    } catch {
      // With the storage full, the choice lasts as long as the tab.
    }
  });
}
