import { Anchor, Button, Checkbox, Group, Pagination, Stack, Text } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import { IconPlaylistAdd } from "@tabler/icons-react";
import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { useMemo, useState } from "react";

import { api, unwrap } from "../../api/client";
import { about, useProject } from "../common/queries";
import { useRole } from "../common/roles";
import { Pending, Refusal } from "../common/states";
import { count } from "../common/text";
import css from "./explore.module.css";
import type { ImageKey } from "./map/points";
import { aboutQueue, imagesQuery, selectionQuery, type Image } from "./queries";
import { Thumb } from "./Thumb";

const PAGE = 48;
const MAX_NAME_LENGTH = 200;

interface Props {
  /** Names the round that queueing makes. */
  title: string;
  /** A search has its images at hand. Those of points are looked up a page at a time. */
  images: Image[] | ImageKey[];
  onMoreLike: (image: Image) => void;
}

export function Results({ title, images, onMoreLike }: Props) {
  const { project } = useProject();
  const { leads } = useRole();
  const [wantedPage, setPage] = useState(1);
  const [ticked, setTicked] = useState<ReadonlySet<number>>(new Set());
  const pages = Math.ceil(images.length / PAGE);
  const page = Math.min(wantedPage, pages);
  const keys = images.slice((page - 1) * PAGE, page * PAGE);
  const atHand = keys.every((key): key is Image => "name" in key) ? keys : null;
  const lookUp = useQuery(imagesQuery(project.id, atHand ? [] : keys));
  const shown = atHand ?? lookUp.data;
  const frameIds = useMemo(() => [...new Set(images.map(({ frame_id }) => frame_id))], [images]);
  const tick = (id: number) =>
    setTicked(new Set(ticked.has(id) ? [...ticked].filter((i) => i !== id) : [...ticked, id]));
  return (
    <>
      <div key={page} className={css.scroll}>
        {!images.length && (
          <Text c="dimmed" size="sm" ta="center" py="xl">
            There are no such images.
          </Text>
        )}
        {shown ? (
          <div
            role="list"
            aria-label="Images"
            className={css.grid}
            data-single={images.length === 1 || undefined}
          >
            {shown.map((image) => (
              <Thumb
                key={`${image.frame_id} ${image.camera}`}
                image={image}
                ticked={ticked.has(image.frame_id)}
                onTick={leads ? () => tick(image.frame_id) : undefined}
                onMoreLike={onMoreLike}
              />
            ))}
          </div>
        ) : (
          <Pending query={lookUp} />
        )}
        {pages > 1 && (
          <Group justify="center" mt="sm">
            <Pagination size="sm" total={pages} value={page} onChange={setPage} />
          </Group>
        )}
      </div>
      {leads && images.length > 0 && (
        <QueueBar
          title={title}
          frameIds={ticked.size ? [...ticked] : frameIds}
          onUntick={ticked.size ? () => setTicked(new Set()) : undefined}
        />
      )}
    </>
  );
}

interface QueueProps {
  title: string;
  frameIds: number[];
  onUntick?: () => void;
}

function QueueBar({ title, frameIds, onUntick }: QueueProps) {
  const { id } = useProject().project;
  const client = useQueryClient();
  const hasScenes = !!useQuery(selectionQuery(id)).data?.scenes;
  const [first, setFirst] = useState(false);
  const [wholeScenes, setWholeScenes] = useState(false);
  const queue = useMutation({
    mutationFn() {
      const name = [...title].slice(0, MAX_NAME_LENGTH).join("");
      const unit = wholeScenes ? "scenes" : "frames";
      const body = { frame_ids: frameIds, name, first, unit } as const;
      return unwrap(api.POST("/api/projects/{project_id}/rounds/chosen", { ...about(id), body }));
    },
    onSuccess({ number, frames, outcome }) {
      notifications.show({
        title: `${count(frames, "frame")} queued as round ${number}`,
        message: [...(outcome?.notes ?? []), "The Rounds page can withdraw it."].join(" "),
      });
      onUntick?.();
      void client.invalidateQueries({ queryKey: aboutQueue(id) });
    },
  });
  return (
    <Stack className={css.queueBar} gap="xs">
      <Refusal error={queue.error} />
      <Group gap="sm">
        <Stack gap={5} flex={1}>
          <Checkbox
            size="xs"
            label="Ahead of earlier rounds"
            checked={first}
            onChange={() => setFirst(!first)}
          />
          {hasScenes && (
            <Checkbox
              size="xs"
              label="With their whole scenes"
              checked={wholeScenes}
              onChange={() => setWholeScenes(!wholeScenes)}
            />
          )}
        </Stack>
        {onUntick && (
          <Anchor component="button" size="xs" c="dimmed" onClick={onUntick}>
            Untick
          </Anchor>
        )}
        <Button
          leftSection={<IconPlaylistAdd size={17} />}
          loading={queue.isPending}
          onClick={() => queue.mutate()}
        >
          Queue {count(frameIds.length, "frame")}
        </Button>
      </Group>
    </Stack>
  );
}
