/** What a reviewer's work on a frame amounts to. */

import type { Schemas } from "../../api/client";
import { itemLook } from "../model/classes";
import { diff } from "../model/history";
import type { Item } from "../model/item";
import { centreOf, sameShape } from "../model/shape";
import { WHOLE_FRAME, type EditorState } from "../model/store";
import { itemFromWire, wireFromItem, type Task } from "../session/wire";

export type Judgement = "pass" | "reject";
type Comment = Schemas["CommentIn"];
type Work = Pick<EditorState, "items" | "comments" | "classes">;

export const editsTo = (task: Task, items: readonly Item[]) =>
  diff(task.objects.map(itemFromWire), items);

function describeEdit({ classes }: Work, before: Item | null, after: Item | null): string {
  if (!after) return "Delete this.";
  const { name } = itemLook(classes, after);
  if (!before) return `Missing here: ${name}.`;
  const attributes = Object.keys({ ...before.attributes, ...after.attributes });
  return [
    before.classId !== after.classId && `The class should be ${name}.`,
    !sameShape(before.shape, after.shape) && "The box does not fit.",
    before.track !== after.track && "Its track is wrong.",
    ...attributes.map(
      (one) =>
        before.attributes[one] !== after.attributes[one] &&
        `Set ${one} to ${after.attributes[one] ?? "nothing"}.`,
    ),
  ]
    .filter(Boolean)
    .join(" ");
}

/**
 * What the annotator will read. A rejection changes no label, so each edit that has no comment
 * becomes one.
 */
export function commentsOn(task: Task, work: Work, judgement: Judgement): Comment[] {
  const texts = new Map([...work.comments].filter(([, text]) => text.trim()));
  for (const { before, after } of judgement === "reject" ? editsTo(task, work.items) : []) {
    const { id } = (before ?? after)!;
    const text = texts.get(id) ?? describeEdit(work, before, after);
    if (text) texts.set(id, text);
  }
  const judged = new Set(task.objects.map(({ id }) => id));
  return [...texts].map(([id, text]) => {
    if (judged.has(id)) return { text, object_id: id };
    const drawn = id === WHOLE_FRAME ? undefined : work.items.find((item) => item.id === id);
    return drawn ? { text, spot: centreOf(drawn.shape) } : { text };
  });
}

export function verdictOn(task: Task, work: Work, judgement: Judgement) {
  const comments = commentsOn(task, work, judgement);
  // Only a verdict that the reviewer can see is overruled; one given meanwhile is a conflict.
  const { approved, status } = task.frame;
  if (judgement === "reject") return { verdict: "rejected", comments, overrule: approved } as const;
  const common = { comments, overrule: status === "rejected" };
  return editsTo(task, work.items).length
    ? ({ verdict: "fixed", objects: work.items.map(wireFromItem), ...common } as const)
    : ({ verdict: "accepted", ...common } as const);
}
