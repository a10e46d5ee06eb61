import { Button, Checkbox, Group, Stack, Text } from "@mantine/core";
import { useWindowEvent } from "@mantine/hooks";
import { notifications } from "@mantine/notifications";
import { IconCloudUpload, IconFolder, IconPhoto } from "@tabler/icons-react";
import { useRef, useState, type ChangeEvent } from "react";

import { chosen, dropped, NOUNS, type Kind, type Photo } from "./pick";
import { useInSequence } from "./uploads";
import css from "./upload.module.css";

interface Props {
  onPhotos: (photos: Photo[]) => void;
}

const receiver = (onPhotos: Props["onPhotos"]) => (photos: Photo[]) => {
  if (photos.length) onPhotos(photos);
  else notifications.show({ title: "No files there", message: "Hidden files are skipped." });
};

const FORMATS = {
  image:
    "JPEG, PNG, WebP, TIFF, BMP, GIF or AVIF, and videos. Paths below a folder become the frames’ names.",
  lidar:
    "KITTI or nuScenes .bin, PCD, PLY, LAS or LAZ. Cameras and poses come in with “fuselabel push FOLDER”.",
};

/** Says where to drop and offers the file dialogs. `WindowDrop` catches the drop itself. */
export function PhotoPicker({ kind, onPhotos }: Props & { kind: Kind }) {
  const inSequence = useInSequence();
  const files = useRef<HTMLInputElement>(null);
  const folder = useRef<HTMLInputElement>(null);
  const onChange = ({ target }: ChangeEvent<HTMLInputElement>) => {
    receiver(onPhotos)(chosen(target.files ?? []));
    // Or else choosing the same files again would be no change.
    target.value = "";
  };
  return (
    <Stack className={css.picker} align="center" justify="center" gap={4}>
      <IconCloudUpload size={40} stroke={1.25} color="var(--mantine-color-iris-3)" />
      <Text fw={600}>Drop {NOUNS[kind]}s or whole folders here</Text>
      <Text size="sm" c="dimmed">
        {FORMATS[kind]}
      </Text>
      <Group mt="md" justify="center">
        <Button
          variant="default"
          leftSection={<IconPhoto size={17} />}
          onClick={() => files.current?.click()}
        >
          Choose {NOUNS[kind]}s
        </Button>
        <Button
          variant="default"
          leftSection={<IconFolder size={17} />}
          onClick={() => folder.current?.click()}
        >
          Choose a folder
        </Button>
      </Group>
      <Checkbox
        mt="md"
        size="xs"
        label="Each folder is a scene: its files are consecutive frames"
        checked={inSequence}
        onChange={({ target }) => useInSequence.setState(target.checked, true)}
      />
      <input ref={files} type="file" hidden multiple aria-label="Photo files" onChange={onChange} />
      <input
        ref={folder}
        type="file"
        hidden
        aria-label="Photo folder"
        onChange={onChange}
        {...{ webkitdirectory: "" }}
      />
    </Stack>
  );
}

const holdsFiles = (event: DragEvent) => event.dataTransfer?.types.includes("Files");

/** Makes the whole window a drop target, so that a near miss does not open the photo instead. */
export function WindowDrop({ onPhotos }: Props) {
  const [dragging, setDragging] = useState(false);
  const [listing, setListing] = useState(false);
  const accept = (event: DragEvent) => {
    if (!holdsFiles(event)) return;
    event.preventDefault();
    setDragging(true);
  };
  useWindowEvent("dragenter", accept);
  useWindowEvent("dragover", accept);
  useWindowEvent("dragleave", (event) => event.relatedTarget || setDragging(false));
  // The pointer sends no events during a drag, so this ends one that was cancelled without a word.
  useWindowEvent("pointermove", () => dragging && setDragging(false));
  useWindowEvent("drop", (event) => {
    if (!holdsFiles(event)) return;
    event.preventDefault();
    setDragging(false);
    setListing(true);
    void dropped(event.dataTransfer!)
      .then(receiver(onPhotos))
      .finally(() => setListing(false));
  });
  if (!dragging && !listing) return null;
  return (
    <div className={css.windowDrop} data-dragging={dragging}>
      <IconCloudUpload size={64} stroke={1.25} />
      <Text size="xl" fw={600}>
        {dragging ? "Drop to add to the project" : "Listing the files…"}
      </Text>
    </div>
  );
}
