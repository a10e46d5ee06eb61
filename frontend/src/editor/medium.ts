/** What differs between the editors of image and lidar projects. */

import type { ComponentType } from "react";

import type { Keymap } from "./keys";
import type { Item } from "./model/item";
import type { Picture } from "./session/Pictures";

/** Draws a picture and the store's objects, and turns the pointer into edits. */
export interface Stage {
  /** The view is also kept when the frame is the one already on show. */
  show(picture: Picture, keepView?: boolean): void;
  /** Brings the whole frame into view. */
  fit(): void;
  zoomBy(factor: number): void;
  paste(): void;
  /** Ends a drag where it is, as if the button had been let go. */
  finishDrag(): void;
  /** Drops the gesture under way, and says whether there was one. */
  cancel(): boolean;
}

export interface Medium {
  /** What a frame's file is called. */
  readonly noun: string;
  /** Of a shape's size. */
  readonly unit: string;
  readonly keymap: Keymap;
  /** Fills the stage's area, and reports its stage for as long as it is mounted. */
  readonly Surface: ComponentType<{ onStage: (stage: Stage | null) => void }>;
  /** The tool bar's buttons for how the frame is drawn. */
  readonly ViewTools: ComponentType;
  /** The inspector's part on the shape of the one selected object. */
  readonly ShapeFields?: ComponentType<{ item: Item }>;
}

export async function loadMedium(kind: "image" | "lidar"): Promise<Medium> {
  return (await (kind === "lidar" ? import("./lidar/medium") : import("./image/medium"))).medium;
}
