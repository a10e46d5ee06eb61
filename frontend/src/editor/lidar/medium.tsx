import type { Medium } from "../medium";
import { keymap } from "./commands";

const Nothing = () => null;

export const medium: Medium = {
  noun: "scan",
  unit: "m",
  keymap,
  Surface: Nothing,
  ViewTools: Nothing,
};
