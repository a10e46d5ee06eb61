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

/** The server's limits. */
const MAX_COMMENTS = 200;
export const MAX_COMMENT_LENGTH = 2000;

/** The frame under review has a rejection that the reviewer has not been shown. */
export const newlyRejected = ({ review, frame }: Task, now: Task) =>
  review !== undefined &&
  now.frame.status === "rejected" &&
  (frame.status !== "rejected" || frame.revision !== now.frame.revision);

/** The ids of the boxes that were commented on, and are neither submitted nor on screen now. */
export function orphansOf(task: Task, { items, comments }: Work): string[] {
  const known = new Set([WHOLE_FRAME, ...[...task.objects, ...items].map(({ id }) => id)]);
  return [...comments.keys()].filter((id) => !known.has(id));
}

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

/** Sums up what is past the limit in one comment. Those that were typed come first, and so stay. */
function withinLimit(comments: Comment[]): Comment[] {
  if (comments.length <= MAX_COMMENTS) return comments;
  const rest = comments.slice(MAX_COMMENTS - 1);
  const counts = new Map<string, number>();
  for (const { text } of rest) counts.set(text, (counts.get(text) ?? 0) + 1);
  const lines = [...counts].map(([text, count]) => (count > 1 ? `${count} × ${text}` : text));
  const letters = Array.from([`And ${rest.length} more:`, ...lines].join("\n"));
  if (letters.length > MAX_COMMENT_LENGTH) letters.splice(MAX_COMMENT_LENGTH - 1, Infinity, "…");
  return [...comments.slice(0, MAX_COMMENTS - 1), { text: letters.join("") }];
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
  const comments = [...texts].map(([id, text]) => {
    if (judged.has(id)) return { text, object_id: id };
    const drawn = id === WHOLE_FRAME ? undefined : work.items.find((item) => item.id === id);
    return drawn ? { text, spot: centreOf(drawn.shape) } : { text };
  });
  return withinLimit(comments);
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
