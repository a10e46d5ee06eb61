import { Button, Group, Modal, Stack, Text } from "@mantine/core";
import type { KeyboardEvent } from "react";

import { chordOf } from "../keys";
import { itemLook } from "../model/classes";
import { WHOLE_FRAME } from "../model/store";
import { itemFromWire, type Task } from "../session/wire";
import { useCommands, useEditor } from "../ui/context";
import { Keys } from "../ui/Keys";
import { CommentField } from "./CommentField";
import css from "./review.module.css";
import { commentsOn, editsTo, type Judgement } from "./verdicts";

/** Shows what the annotator will read, before the frame goes back. */
export function VerdictDialog({ task }: { task: Task }) {
  const { session, showOverlay } = useCommands();
  const work = useEditor((state) => state);
  const comments = commentsOn(task, work, "reject");
  const onPlaces = comments.filter(({ object_id, spot }) => object_id ?? spot);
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
  const nameOf = (id: string | null | undefined) => {
    const object = task.objects.find((one) => one.id === id);
    return object ? itemLook(work.classes, itemFromWire(object)).name : "A spot";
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
        {onPlaces.length > 0 && (
          <ul className={css.toSend} aria-label="Comments to send">
            {onPlaces.map(({ text, object_id }, index) => (
              <li key={index}>
                <b>{nameOf(object_id)}</b> {text}
              </li>
            ))}
          </ul>
        )}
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
