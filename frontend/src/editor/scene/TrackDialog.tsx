import { Button, Checkbox, Group, Modal, Stack, Text } from "@mantine/core";
import { skipToken, useMutation, useQuery } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";

import type { Schemas } from "../../api/client";
import { count } from "../../pages/common/text";
import { itemLook } from "../model/classes";
import type { Item } from "../model/item";
import { captionOf } from "../model/marks";
import { describeSize, sizeOf } from "../model/shape";
import { giveTrack } from "../model/tracks";
import { useCommands, useEditor, useScene } from "../ui/context";
import shared from "../ui/editor.module.css";
import type { TrackEdit } from "./calls";
import css from "./scene.module.css";
import type { TrackDialog as Kind } from "./SceneControl";
import { TrackPicker } from "./TrackPicker";

export function TrackDialog() {
  const kind = useScene((state) => state.dialog);
  const followed = useScene((state) => state.followed);
  return kind && followed && <Question kind={kind} followed={followed} />;
}

function Question({ kind, followed }: { kind: Kind; followed: Item }) {
  const { store, medium } = useCommands();
  const [item] = useState(followed);
  const [into, setInto] = useState<number | null>(null);
  const [replace, setReplace] = useState(false);
  const classes = useEditor((state) => state.classes);
  const name = captionOf(classes, item);
  const track = item.track ?? -1;
  switch (kind) {
    case "merge":
      return (
        <Confirmation
          title={item.track == null ? `Which track is this ${name} on?` : `Merge ${name} into…`}
          verb={item.track == null ? "Join" : "Merge"}
          edit={into === null || item.track == null ? null : { kind, track, into }}
          onThisFrame={
            into !== null && item.track == null ? () => giveTrack(store, item.id, into) : undefined
          }
        >
          <TrackPicker item={item} onChoose={setInto} />
        </Confirmation>
      );
    case "split":
      return (
        <Confirmation title={`Split ${name}`} verb="Split" edit={{ kind, track }}>
          From this frame on, it becomes a track of its own.
        </Confirmation>
      );
    case "class":
      return (
        <Confirmation
          title={`One class for track ${track}`}
          verb="Relabel"
          edit={{ kind, track, class_id: item.classId }}
        >
          Every box of the track takes this one’s class, <b>{itemLook(classes, item).name}</b>.
        </Confirmation>
      );
    case "size":
      return (
        <Confirmation
          title={`One size for ${name}`}
          verb="Resize"
          edit={{ kind, track, size: sizeOf(item.shape) }}
        >
          Every box of the track takes this one’s size,{" "}
          <b>
            {describeSize(item.shape)} {medium.unit}
          </b>
          , and stays where it is.
        </Confirmation>
      );
    case "interpolate":
      return (
        <Confirmation
          title={`Interpolate ${name}`}
          verb="Interpolate"
          edit={{ kind, track, keep_checked: !replace }}
        >
          The frames between its keyframes get boxes that move steadily from one to the next.
          Earlier interpolated boxes outside them are removed.
          <Checkbox
            mt="sm"
            radius="sm"
            label="Also on frames that have been submitted"
            checked={replace}
            onChange={(event) => setReplace(event.target.checked)}
          />
        </Confirmation>
      );
  }
}

interface Props {
  title: string;
  verb: string;
  edit: TrackEdit | null;
  /** Takes the place of `edit`, where no other frame is concerned. */
  onThisFrame?: () => void;
  children: ReactNode;
}

function Confirmation({ title, verb, edit, onThisFrame, children }: Props) {
  const { scene } = useCommands();
  const preview = useQuery({
    queryKey: ["editor", "track edit", edit],
    queryFn: edit ? () => scene.preview(edit) : skipToken,
    gcTime: 0,
    staleTime: Infinity,
    retry: false,
  });
  const apply = useMutation({
    mutationFn: () => scene.apply(edit!, preview.data!.confirmation),
    // The counts may have changed, and must be seen before they are confirmed.
    onError: () => void preview.refetch(),
  });
  const counts = preview.isSuccess && !preview.isFetching ? preview.data : null;
  const changes = counts !== null && counts.checked_frames + counts.unchecked_frames > 0;
  const ready = onThisFrame !== undefined || (changes && !apply.isPending);
  const error = preview.error ?? apply.error;
  const close = () => apply.isPending || scene.ask(null);
  const confirm = () => {
    if (!ready) return;
    if (!onThisFrame) return apply.mutate();
    onThisFrame();
    close();
  };
  return (
    <Modal
      opened
      title={title}
      size={360}
      xOffset={8}
      yOffset={58}
      classNames={{ inner: shared.overPanel, content: shared.search }}
      returnFocus={false}
      closeButtonProps={{ "aria-label": "Close" }}
      overlayProps={{ backgroundOpacity: 0 }}
      styles={{ header: { background: "none" }, title: { fontWeight: 600 } }}
      onClose={close}
    >
      <Stack
        className={css.question}
        tabIndex={-1}
        data-autofocus={edit?.kind !== "merge" && edit !== null ? true : undefined}
        onKeyDown={({ key, target }) =>
          key === "Enter" && !(target instanceof HTMLButtonElement) && confirm()
        }
      >
        <div>{children}</div>
        {error && (
          <Text role="alert" size="sm" c="red.4">
            {error.message}
          </Text>
        )}
        {edit && !preview.error && <Consequences counts={counts} />}
        <Group justify="flex-end" gap="xs">
          <Button size="xs" variant="default" onClick={close}>
            Cancel
          </Button>
          <Button size="xs" disabled={!ready} loading={apply.isPending} onClick={confirm}>
            {verb}
          </Button>
        </Group>
      </Stack>
    </Modal>
  );
}

function Consequences({ counts }: { counts: Schemas["EditPreview"] | null }) {
  const { checked_frames = 0, unchecked_frames = 0, other_drafts = 0 } = counts ?? {};
  return (
    <div className={css.consequences} role="status" data-checked={checked_frames > 0}>
      {!counts && <p>Counting the frames…</p>}
      {counts && checked_frames + unchecked_frames === 0 && <p>No frame would change.</p>}
      {checked_frames > 0 && (
        <p>
          <b>This changes {count(checked_frames, "submitted frame")}</b>, with no undo.
        </p>
      )}
      {unchecked_frames > 0 && (
        <p>It applies to {count(unchecked_frames, "frame")} still to be checked.</p>
      )}
      {other_drafts > 0 && <p>It leaves {count(other_drafts, "draft")} of other people alone.</p>}
    </div>
  );
}
