import { Textarea, type TextareaProps } from "@mantine/core";

import { COMMANDS, COMMENT_ID } from "../keys";
import { setComment } from "../model/edits";
import { useCommands, useEditor } from "../ui/context";
import { Keys } from "../ui/Keys";
import { MAX_COMMENT_LENGTH } from "./verdicts";

export function CommentField({ about, ...props }: TextareaProps & { about: string }) {
  const { store } = useCommands();
  const text = useEditor((state) => state.comments.get(about) ?? "");
  // What was typed while a verdict is on its way would not go with it.
  const frozen = useEditor((state) => state.frozen);
  return (
    <Textarea
      readOnly={frozen}
      maxLength={MAX_COMMENT_LENGTH}
      value={text}
      onChange={({ target }) => setComment(store, about, target.value)}
      {...props}
    />
  );
}

export function ObjectComment({ id }: { id: string }) {
  if (!useEditor((state) => state.underReview)) return null;
  return (
    <CommentField
      about={id}
      id={COMMENT_ID}
      size="xs"
      aria-label="Comment on this object"
      placeholder="Comment for the annotator"
      rightSection={<Keys chord={COMMANDS.comment.keys[0] ?? ""} />}
      rightSectionWidth={68}
      rightSectionPointerEvents="none"
    />
  );
}
