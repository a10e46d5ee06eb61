/** Converts between the API's objects and the editor's. */

import type { Schemas } from "../../api/client";
import type { Evidence, Item } from "../model/item";
import { boxFromShape, shapeFromBox } from "../model/shape";
import type { FrameContent } from "../model/store";

export type Task = Schemas["Task"];
export type DraftRequest = Schemas["DraftIn"];
type WireObject = DraftRequest["objects"][number];
type TaskObject = Task["objects"][number];

export function itemFromWire(object: WireObject): Item {
  return {
    id: object.id,
    classId: object.class_id ?? null,
    shape: shapeFromBox(object.box),
    ignore: object.ignore ?? false,
    attributes: object.attributes ?? {},
    confirmed: object.confirmed ?? false,
  };
}

export function wireFromItem({ id, classId, shape, ignore, attributes, confirmed }: Item) {
  return { id, class_id: classId, box: boxFromShape(shape), ignore, attributes, confirmed };
}

export function alternativeFromWire({ class_id, probability }: Schemas["Alternative"]) {
  return { classId: class_id, probability };
}

function evidenceFromWire(object: TaskObject): Evidence {
  return {
    proposed: itemFromWire(object),
    flags: object.flags,
    confidence: object.confidence,
    alternatives: object.alternatives.map(alternativeFromWire),
    sources: object.sources.map(({ detector_id, class_id, score, box }) => ({
      detectorId: detector_id,
      classId: class_id,
      score,
      shape: shapeFromBox(box),
    })),
  };
}

/** The task's draft, unless the frame has been submitted since it was begun. */
export function currentDraft({ draft, frame }: Task) {
  return draft && draft.base_revision >= frame.revision ? draft : null;
}

/** The frame as the server has it. */
export function contentOf(task: Task): FrameContent {
  const proposed = [...task.objects, ...task.candidates];
  return {
    items: (currentDraft(task) ?? task).objects.map(itemFromWire),
    candidates: task.candidates
      .toSorted((a, b) => (b.confidence ?? 0) - (a.confidence ?? 0))
      .map(itemFromWire),
    evidence: new Map(proposed.map((object) => [object.id, evidenceFromWire(object)])),
  };
}
