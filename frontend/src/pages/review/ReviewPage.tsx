import { Badge, Button, Center, Group, NativeSelect, Text } from "@mantine/core";
import { IconChecks, IconEyeCheck } from "@tabler/icons-react";
import { useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { Link, useSearchParams } from "react-router";

import { api, unwrap, type Schemas } from "../../api/client";
import { DOUBTS } from "../../editor/review/doubts";
import { Figure, Panel } from "../common/parts";
import { aboutProject, thumbnailPath, useProject } from "../common/queries";
import { membersQuery } from "../common/roles";
import { Empty, Pending } from "../common/states";
import { number } from "../common/text";
import { useTitle } from "../common/useTitle";
import css from "./review.module.css";

const PAGE = 50;

export function ReviewPage() {
  const { project, progress } = useProject();
  useTitle("Review", project.name);
  const [address, setAddress] = useSearchParams();
  const annotator = Number(address.get("annotator")) || undefined;
  const members = useQuery(membersQuery(project.id)).data ?? [];
  const queue = useInfiniteQuery({
    queryKey: [...aboutProject(project.id), "review queue", annotator],
    queryFn: ({ pageParam: cursor, signal }) => {
      const params = {
        path: { project_id: project.id },
        query: { cursor, annotator, limit: PAGE },
      };
      return unwrap(api.GET("/api/projects/{project_id}/review/queue", { params, signal }));
    },
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next_cursor,
    refetchInterval: 5_000,
  });
  // A frame that moves down the queue between two pages is on both.
  const all = queue.data?.pages.flatMap(({ items }) => items) ?? [];
  const waiting = [...new Map(all.map((frame) => [frame.id, frame])).values()];
  const { done, approved, rejected } = progress.frames;
  const editor = `/projects/${project.id}/reviewing`;
  const search = annotator ? `?annotator=${annotator}` : "";
  const start = { leftSection: <IconEyeCheck size={17} />, children: "Start reviewing" };
  return (
    <>
      <Panel
        title="Review"
        text="Submitted frames wait here, the likeliest mistakes first. Accept a frame, fix it yourself, or reject it with comments, which sends it back to its annotator."
        aside={
          waiting.length ? (
            <Button component={Link} to={editor + search} {...start} />
          ) : (
            <Button disabled {...start} />
          )
        }
      >
        <Group align="end" style={{ columnGap: 48 }}>
          <Figure label="Waiting" value={number(done - approved)} />
          <Figure label="Approved" value={number(approved)} />
          <Figure label="Rejected, not yet corrected" value={number(rejected)} />
          <NativeSelect
            ml="auto"
            w={220}
            aria-label="Submitted by"
            value={annotator ?? ""}
            data={[
              { value: "", label: "Submitted by anyone" },
              ...members.map(({ id, name }) => ({ value: String(id), label: name })),
            ]}
            onChange={({ target: { value } }) =>
              setAddress(value ? { annotator: value } : {}, { replace: true })
            }
          />
        </Group>
      </Panel>
      {!queue.data ? (
        <Pending query={queue} />
      ) : waiting.length ? (
        <div role="list" aria-label="Waiting for review" className={css.queue}>
          {waiting.map((frame) => (
            <Row key={frame.id} frame={frame} to={`${editor}/${frame.id}${search}`} />
          ))}
        </div>
      ) : (
        <Empty
          icon={IconChecks}
          title="Nothing waits for you"
          text={
            done > approved && !annotator
              ? "What is left is your own work, which someone else must review."
              : "Frames appear here as they are submitted."
          }
        />
      )}
      {queue.hasNextPage && (
        <Center>
          <Button
            variant="default"
            loading={queue.isFetchingNextPage}
            onClick={() => void queue.fetchNextPage()}
          >
            Show more
          </Button>
        </Center>
      )}
    </>
  );
}

function Row({ frame, to }: { frame: Schemas["WaitingFrame"]; to: string }) {
  const { name, media, annotator, revision, suspicion } = frame;
  const reasons = Object.entries(frame.reasons) as [Schemas["Reason"], number][];
  return (
    <div role="listitem">
      <Link to={to} className={css.row}>
        <img src={thumbnailPath(media)} alt="" loading="lazy" decoding="async" />
        <div>
          <Text size="sm" fw={550} truncate title={name}>
            {name}
          </Text>
          <Text size="xs" c="dimmed" truncate>
            {annotator ? `Submitted by ${annotator.name}` : "Imported"}
            {revision > 1 && ` · revision ${revision}`}
          </Text>
        </div>
        <Group gap={6}>
          {reasons.map(([reason, times]) => (
            <Badge
              key={reason}
              color={reason === "unsupported" ? "gray" : "amber"}
              variant="light"
              tt="none"
              fw={500}
              fz="xs"
              radius="sm"
            >
              {DOUBTS[reason].long} {times > 1 && `× ${times}`}
            </Badge>
          ))}
          {!reasons.length && (
            <Text size="xs" c="dimmed">
              {suspicion === null ? "Being compared with the detectors…" : "Nothing looks wrong"}
            </Text>
          )}
        </Group>
      </Link>
    </div>
  );
}
