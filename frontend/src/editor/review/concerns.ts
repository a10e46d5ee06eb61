/** What the review queue doubts and what reviewers wrote, as remarks on objects or on places. */

import type { Item, Reason } from "../model/item";
import { AMBER, RED } from "../model/marks";
import { shapeAround, shapeFromBox } from "../model/shape";
import type { Task } from "../session/wire";
import { DOUBTS } from "./doubts";

const UNLABELLED = { ignore: false, attributes: {}, confirmed: false };
const SPOT_METRES = 1;
const SPOT_SHARE_OF_PHOTO = 0.04;

export const spotId = (review: number, comment: number) => `spot ${review} ${comment}`;

export function concernsOf({ frame, objects, review, rejections }: Task) {
  const remarks = new Map<string, Reason[]>();
  const ghosts: Item[] = [];
  const remark = (id: string, reason: Reason) =>
    remarks.set(id, [...(remarks.get(id) ?? []), reason]);

  rejections.forEach(({ reviewer, comments }, index) => {
    comments.forEach(({ text, object_id, spot }, place) => {
      const long = `${reviewer.name}: ${text}`;
      if (object_id) return void remark(object_id, { short: "comment", long });
      if (!spot) return;
      const shape = frame.width
        ? shapeAround(spot.slice(0, 2), SPOT_SHARE_OF_PHOTO * frame.width)
        : shapeAround(spot, SPOT_METRES);
      const mark = { text: "comment", long, color: RED, faint: true };
      ghosts.push({ ...UNLABELLED, id: spotId(index, place), classId: null, shape, mark });
    });
  });
  const present = new Set(objects.map(({ id }) => id));
  review?.doubts.forEach(({ reason, object_id, box, class_id: classId }, index) => {
    const { short, long } = DOUBTS[reason];
    if (object_id && present.has(object_id)) return void remark(object_id, { short, long });
    const mark = { text: short, long, color: AMBER, faint: true };
    ghosts.push({ ...UNLABELLED, id: `doubt ${index}`, classId, shape: shapeFromBox(box), mark });
  });
  return { remarks, ghosts };
}
