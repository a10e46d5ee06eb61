import type { Medium } from "../medium";
import { keymap } from "./commands";
import { CuboidFields } from "./ui/CuboidFields";
import { Surface } from "./ui/Surface";
import { ViewTools } from "./ui/ViewTools";

export const medium: Medium = {
  noun: "scan",
  unit: "m",
  keymap,
  Surface,
  ViewTools,
  ShapeFields: CuboidFields,
};
