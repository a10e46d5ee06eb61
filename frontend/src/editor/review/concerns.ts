/** What the review queue doubts and what reviewers wrote, as remarks on objects or on places. */

import { NIL, v5 as uuidOf } from "uuid";

import type { Item, Reason } from "../model/item";
import { AMBER, RED } from "../model/marks";
import { shapeAround, shapeFromBox } from "../model/shape";
import type { Task } from "../session/wire";
import { DOUBTS, isWarning } from "./doubts";

const UNLABELLED = { ignore: false, attributes: {}, confirmed: false };
const SPOT_METRES = 1;
const SPOT_SHARE_OF_PHOTO = 0.04;

export const spotId = (review: number, comment: number) => `spot ${review} ${comment}`;

export function concernsOf({ frame, objects, review, rejections }: Task) {
  const remarks = new Map<string, Reason[]>();
  const ghosts: Item[] = [];
  const remark = (id: string, reasons: Reason[]) =>
    remarks.set(id, [...(remarks.get(id) ?? []), ...reasons]);

  rejections.forEach(({ reviewer, comments }, index) => {
    comments.forEach(({ text, object_id, spot }, place) => {
      const long = `${reviewer.name}: ${text}`;
      if (object_id) return void remark(object_id, [{ short: "comment", long }]);
      if (!spot) return;
      const shape = frame.width
        ? shapeAround(spot.slice(0, 2), SPOT_SHARE_OF_PHOTO * frame.width)
        : shapeAround(spot, SPOT_METRES);
      const mark = { text: "comment", long, color: RED, faint: true };
      ghosts.push({ ...UNLABELLED, id: spotId(index, place), classId: null, shape, mark });
    });
  });
  const present = new Set(objects.map(({ id }) => id));
  review?.doubts.forEach((doubt) => {
    const { reason, object_id, box, class_id: classId } = doubt;
    const { short, long } = DOUBTS[reason];
    if (object_id && present.has(object_id)) {
      return void remark(object_id, isWarning(doubt) ? [{ short, long }] : []);
    }
    // The same after a reload, so that one which has been made an object is not offered again.
    const id = uuidOf(JSON.stringify([frame.id, frame.revision, classId, box]), NIL);
    const mark = { text: short, long, color: AMBER, faint: true };
    ghosts.push({ ...UNLABELLED, id, classId, shape: shapeFromBox(box), mark });
  });
  return { remarks, ghosts };
}
