import { IconMessage } from "@tabler/icons-react";

import type { Schemas } from "../../api/client";
import { goTo } from "../model/attention";
import { classLook, itemLook } from "../model/classes";
import { adoptGhost, openGhosts } from "../model/edits";
import type { Item } from "../model/item";
import { select, WHOLE_FRAME, type EditorStore } from "../model/store";
import type { Task } from "../session/wire";
import { useCommands, useEditor, useSession } from "../ui/context";
import { spotId } from "./concerns";
import { isWarning } from "./doubts";
import css from "./review.module.css";

type Review = Schemas["ReviewOut"];

export const VERDICTS: Record<Review["verdict"], string> = {
  accepted: "Accepted",
  fixed: "Fixed",
  rejected: "Rejected",
};

export function showPlace(store: EditorStore, { shape }: Item): void {
  select(store, []);
  store.setState({ reveal: { closeUp: false, shape } });
}

/** Above the objects: why the frame is up for review, or why it came back. */
export function ReviewPanel() {
  const task = useSession((state) => state.task);
  if (!task || !(task.review ?? task.rejections.length)) return null;
  const earlier = task.rejections.length ? [] : (task.review?.reviews ?? []);
  return (
    <section className={css.panel} aria-label="Review">
      {task.review && <Doubts review={task.review} />}
      {task.rejections.map((review, index) => (
        <Verdict key={index} review={review} index={index} />
      ))}
      {task.rejections.length > 0 && !task.review && (
        <p className={css.hint}>Correct these, then submit the frame again.</p>
      )}
      {earlier.toReversed().map((review, index) => (
        <Verdict key={index} review={review} />
      ))}
    </section>
  );
}

function Doubts({ review }: { review: NonNullable<Task["review"]> }) {
  const { store, showOverlay } = useCommands();
  const items = useEditor((state) => state.items);
  const ghosts = useEditor((state) => state.ghosts);
  const classes = useEditor((state) => state.classes);
  const unsent = useEditor((state) => state.comments.get(WHOLE_FRAME));
  const { annotator, doubts, may_approve } = review;
  const count = doubts.filter(isWarning).length;
  const drawn = doubts.length - count;
  return (
    <div>
      <h3>{annotator ? `Submitted by ${annotator.name}` : "Imported labels"}</h3>
      <p className={css.hint}>
        {count
          ? `${count} possible ${count === 1 ? "mistake" : "mistakes"}. Edit to fix, or comment and reject.`
          : "Nothing looks wrong to the detectors."}
        {drawn > 0 && ` Tab also comes early to ${drawn} that no detector saw.`}
        {!may_approve && " Someone else must accept your own work."}
      </p>
      {openGhosts({ ghosts, items })
        .filter(({ classId }) => classId !== null)
        .map((ghost) => (
          <div key={ghost.id} className={css.doubt}>
            <button title={ghost.mark?.long} onClick={() => showPlace(store, ghost)}>
              {classLook(classes, ghost.classId).name} <span>{ghost.mark?.text}</span>
            </button>
            <button onClick={() => adoptGhost(store, ghost)}>Add</button>
          </div>
        ))}
      {unsent && (
        <button className={css.comment} onClick={() => showOverlay("verdict")}>
          <IconMessage size={14} />
          <span>
            <b>Not sent yet</b> {unsent}
          </span>
        </button>
      )}
    </div>
  );
}

/** `index` is its place among the rejections that still stand. */
function Verdict({ review, index }: { review: Review; index?: number }) {
  const { store } = useCommands();
  const items = useEditor((state) => state.items);
  const ghosts = useEditor((state) => state.ghosts);
  const classes = useEditor((state) => state.classes);
  return (
    <div data-standing={index !== undefined}>
      <h3>
        {VERDICTS[review.verdict]} {index === undefined && "earlier "}by {review.reviewer.name}
      </h3>
      {review.comments.map(({ text, object_id, spot }, place) => {
        const item = items.find(({ id }) => id === object_id);
        const ghost = ghosts.find(({ id }) => id === spotId(index ?? -1, place));
        const where = object_id ? "Deleted object" : spot ? "Marked spot" : "Whole frame";
        return (
          <button
            key={place}
            className={css.comment}
            disabled={!item && !ghost}
            onClick={() => (item ? goTo(store, item.id) : ghost && showPlace(store, ghost))}
          >
            <IconMessage size={14} />
            <span>
              <b>{item ? itemLook(classes, item).name : where}</b> {text}
            </span>
          </button>
        );
      })}
    </div>
  );
}
