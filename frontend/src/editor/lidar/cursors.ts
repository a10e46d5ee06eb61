import type { Vector2 } from "three";

import { asCuboid } from "../model/shape";
import type { EditorState } from "../model/store";
import type { Lens } from "./lens";
import { gripAt } from "./sideViews";
import { focusOf, heldAt, mayEdit } from "./tools";
import { isSide, type Role } from "./Views";

/** The cursor that says what a press here would do. */
export function cursorAt(state: EditorState, role: Role, lens: Lens, pixel: Vector2): string {
  if (!isSide(role)) {
    if (state.tool !== "select") return "crosshair";
    if (state.hovered === null) return "";
    if (!state.items.some(({ id }) => id === state.hovered)) return "copy";
    return role === "scene" && heldAt(state, lens, pixel) ? "move" : "pointer";
  }
  const item = focusOf(state);
  const grip = item && mayEdit(state, item) && gripAt(role, lens, asCuboid(item.shape), pixel);
  if (!grip) return "";
  if (grip.kind !== "faces") return grip.kind === "knob" ? "grab" : "move";
  const { x, y } = grip.on;
  if (!x || !y) return x ? "ew-resize" : "ns-resize";
  return x === y ? "nwse-resize" : "nesw-resize";
}
