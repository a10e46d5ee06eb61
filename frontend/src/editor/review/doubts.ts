import type { Schemas } from "../../api/client";
import type { Reason } from "../model/item";

/** Drawing what no detector saw is an annotator's job, so that alone is no cause for a warning. */
export const isWarning = ({ reason }: Schemas["Doubt"]) => reason !== "unsupported";

/** Why the review queue suspects a mistake. */
export const DOUBTS: Record<Schemas["Reason"], Reason> = {
  disputed_class: { short: "class disputed", long: "The detectors are sure of another class." },
  displaced: { short: "misplaced?", long: "The detectors agree on a different box." },
  unsupported: { short: "nothing there?", long: "No detector saw anything here." },
  duplicate: { short: "duplicate?", long: "Another box covers the same object." },
  unseen_flag: {
    short: "not looked at",
    long: "A flag was passed without a look.",
  },
  deleted: { short: "deleted?", long: "The detectors are sure of a box that was deleted." },
  missing: { short: "missing?", long: "The detectors are sure of an object that has no box." },
};
