import { keymapWith } from "../keys";

export const keymap = keymapWith({}, []);
