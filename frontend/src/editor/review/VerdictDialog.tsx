import { Button, Group, Modal, Stack, Text } from "@mantine/core";
import { useState, type KeyboardEvent } from "react";

import { chordOf } from "../keys";
import { itemLook } from "../model/classes";
import { WHOLE_FRAME } from "../model/store";
import { itemFromWire, type Task } from "../session/wire";
import { useCommands, useEditor } from "../ui/context";
import { Keys } from "../ui/Keys";
import { CommentField } from "./CommentField";
import css from "./review.module.css";
import { commentsOn, editsTo, orphansOf, type Judgement } from "./verdicts";

/** Shows what the annotator will read, before the frame goes back. */
export function VerdictDialog({ task }: { task: Task }) {
  const { session, showOverlay } = useCommands();
  const work = useEditor((state) => state);
  const comments = commentsOn(task, work, "reject");
  // Fixed on opening, so that a field stays while it is emptied and typed again.
  const [orphans] = useState(() => orphansOf(task, work));
  const inFields = new Set([WHOLE_FRAME, ...orphans].map((id) => work.comments.get(id)));
  const listed = comments.filter((one) => one.object_id ?? one.spot ?? !inFields.has(one.text));
  const edited = editsTo(task, work.items).length > 0;
  const { annotator, may_approve } = task.review ?? {};
  const judge = (judgement: Judgement) => {
    showOverlay(null);
    void session.submit(judgement);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (chordOf(event) !== "Ctrl+Enter") return;
    // The editor takes the same keys for an acceptance as soon as this has closed.
    event.stopPropagation();
    if (comments.length && !event.repeat) judge("reject");
  };
  const nameOf = ({ object_id, spot }: (typeof comments)[number]) => {
    const object = task.objects.find((one) => one.id === object_id);
    if (object) return itemLook(work.classes, itemFromWire(object)).name;
    return spot ? "A spot" : "Whole frame";
  };
  return (
    <Modal
      opened
      centered
      title={<b>Send the frame back{annotator && ` to ${annotator.name}`}?</b>}
      returnFocus={false}
      closeButtonProps={{ "aria-label": "Close" }}
      onClose={() => showOverlay(null)}
    >
      <Stack gap="sm" onKeyDown={onKeyDown}>
        {listed.length > 0 && (
          <ul className={css.toSend} aria-label="Comments to send">
            {listed.map((comment, index) => (
              <li key={index}>
                <b>{nameOf(comment)}</b> {comment.text}
              </li>
            ))}
          </ul>
        )}
        {orphans.map((id) => (
          <CommentField
            key={id}
            about={id}
            label="Comment on a box that is gone"
            description="Sent as a comment on the whole frame, unless you clear it."
          />
        ))}
        <CommentField
          about={WHOLE_FRAME}
          label="Comment on the whole frame"
          placeholder={comments.length ? "Optional" : "Say what to correct"}
          rows={3}
          data-autofocus
        />
        <Text size="xs" c="dimmed">
          {edited && "Your edits are sent as comments, and change no label. "}
          Until it is corrected, the frame is not exported and the fusion does not learn from it.
        </Text>
        <Group justify="end" gap="xs">
          {may_approve && (
            <Button variant="default" onClick={() => judge("pass")}>
              {edited ? "Fix and accept instead" : "Accept instead"}
            </Button>
          )}
          <Button
            color="red.8"
            disabled={!comments.length}
            rightSection={<Keys chord="Ctrl+Enter" />}
            onClick={() => judge("reject")}
          >
            Reject
          </Button>
        </Group>
      </Stack>
    </Modal>
  );
}
