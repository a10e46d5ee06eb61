/** Converts between the API's objects and the editor's. */

import type { Schemas } from "../../api/client";
import type { Evidence, Item } from "../model/item";
import { boxFromShape, sameShape, shapeFromBox } from "../model/shape";
import type { FrameContent } from "../model/store";
import { concernsOf } from "../review/concerns";

export type Task = Schemas["Task"] & Partial<Pick<Schemas["ReviewTask"], "review" | "cursor">>;
export type Submission = Schemas["Submission"];
export type SeenDraft = Pick<Submission, "base_version" | "writer">;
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
    track: object.track,
    keyframe: object.keyframe ?? undefined,
  };
}

export function wireFromItem(item: Item) {
  const { id, classId, shape, ignore, attributes, confirmed, track, keyframe } = item;
  const box = boxFromShape(shape);
  return { id, class_id: classId, box, ignore, attributes, confirmed, track, keyframe };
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
  const proposed = new Map([...task.objects, ...task.candidates].map((one) => [one.id, one]));
  const marked = (object: WireObject): Item => {
    const item = itemFromWire(object);
    const { origin, box = [] } = (!task.frame.revision && proposed.get(item.id)) || {};
    const derived = origin === "carried" || origin === "interpolated";
    return derived && sameShape(item.shape, shapeFromBox(box)) ? { ...item, origin } : item;
  };
  return {
    scene: task.frame.scene,
    underReview: task.review !== undefined,
    ...concernsOf(task),
    items: (currentDraft(task) ?? task).objects.map(marked),
    candidates: task.candidates
      .toSorted((a, b) => (b.confidence ?? 0) - (a.confidence ?? 0))
      .map(marked),
    evidence: new Map([...proposed].map(([id, object]) => [id, evidenceFromWire(object)])),
  };
}
