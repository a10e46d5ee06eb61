import { Alert, Button, Group, Loader, Menu, Progress, Stack, Text } from "@mantine/core";
import {
  IconAlertTriangle,
  IconChevronDown,
  IconDots,
  IconInfoCircle,
  IconPlaylistAdd,
} from "@tabler/icons-react";
import {
  keepPreviousData,
  useInfiniteQuery,
  useMutation,
  useQueryClient,
} from "@tanstack/react-query";
import { Link } from "react-router";

import { api, unwrap } from "../../../api/client";
import { Figure, Panel } from "../../common/parts";
import { aboutProject, useProject } from "../../common/queries";
import { useRole } from "../../common/roles";
import { Pending, Refusal } from "../../common/states";
import { number } from "../../common/text";
import explore from "../explore.module.css";
import { Thumb } from "../Thumb";
import { Balance } from "./Balance";
import { aboutRound, keyOfRound, STRATEGIES, titleOf, type Round, type Settings } from "./queries";
import css from "./rounds.module.css";

const PICKS_PER_PAGE = 24;
const STATE_TEXTS = {
  preview: "A preview. The queue does not change until you apply it.",
  applied: "Its frames are served ahead of all that no round has picked.",
  withdrawn: "It no longer orders the queue. Its labels are kept.",
  computing: "You can leave this page meanwhile.",
  failed: "",
};

interface Props {
  round: Round;
  onAgain: (settings: Settings) => void;
}

export function RoundDetail({ round, onAgain }: Props) {
  const { project } = useProject();
  const { leads } = useRole();
  const client = useQueryClient();
  const { state, settings, outcome, frames, scenes, submitted } = round;
  const change = useMutation({
    async mutationFn(action: "apply" | "apply first" | "withdraw" | "delete") {
      const path = "/api/projects/{project_id}/rounds/{number}";
      const { params } = aboutRound(project.id, round.number);
      const query = { first: action === "apply first" };
      if (action === "delete") await unwrap(api.DELETE(path, { params }));
      else if (action === "withdraw") await unwrap(api.POST(`${path}/withdraw`, { params }));
      else await unwrap(api.POST(`${path}/apply`, { params: { ...params, query } }));
    },
    onSettled: () => client.invalidateQueries({ queryKey: aboutProject(project.id) }),
  });
  const mayApply = state === "preview" || state === "withdrawn";
  const actions = (
    <Group gap="xs">
      <Menu position="bottom-end">
        <Menu.Target>
          <Button variant="default" px="xs" aria-label="More actions">
            <IconDots size={18} />
          </Button>
        </Menu.Target>
        <Menu.Dropdown>
          {mayApply && (
            <Menu.Item onClick={() => change.mutate("apply first")}>
              Apply ahead of earlier rounds
            </Menu.Item>
          )}
          {outcome && (
            <Menu.Item
              component={Link}
              to={`/projects/${project.id}/explore?round=${round.number}`}
            >
              Show on the map
            </Menu.Item>
          )}
          {settings && (
            <Menu.Item onClick={() => onAgain(settings)}>New round with these settings</Menu.Item>
          )}
          <Menu.Item
            color="red.4"
            disabled={state === "applied"}
            onClick={() => change.mutate("delete")}
          >
            {state === "computing" ? "Cancel" : "Delete"}
          </Menu.Item>
        </Menu.Dropdown>
      </Menu>
      {outcome && <ExportMenu round={round} />}
      {state === "applied" && (
        <Button
          variant="default"
          loading={change.isPending}
          onClick={() => change.mutate("withdraw")}
        >
          Withdraw
        </Button>
      )}
      {mayApply && (
        <Button
          leftSection={<IconPlaylistAdd size={17} />}
          loading={change.isPending}
          onClick={() => change.mutate("apply")}
        >
          Apply to the queue
        </Button>
      )}
    </Group>
  );
  return (
    <Stack miw={0}>
      <Panel
        title={`Round ${round.number}: ${titleOf(round)}`}
        text={STATE_TEXTS[state]}
        aside={leads && actions}
      >
        <Refusal error={change.error} />
        {state === "computing" && (
          <Group gap="xs" role="status">
            <Loader size={16} /> <Text size="sm">{round.message}</Text>
          </Group>
        )}
        {state === "failed" && (
          <Alert color="red" py="xs" icon={<IconAlertTriangle size={18} />}>
            {round.message}
          </Alert>
        )}
        {outcome && (
          <Group gap="xs" style={{ columnGap: 48 }}>
            <Figure label="Frames" value={number(frames)} />
            {scenes > 0 && <Figure label="Scenes" value={number(scenes)} />}
            {state !== "preview" && (
              <>
                <Figure label="Submitted" value={number(submitted)} />
                <Progress
                  flex="1 1 160px"
                  size={6}
                  color="teal.5"
                  aria-label="Submitted"
                  value={(100 * submitted) / frames}
                />
              </>
            )}
          </Group>
        )}
        <Facts round={round} />
        {outcome?.notes.map((note) => (
          <Group key={note} gap={6} wrap="nowrap" c="amber.4" fz="sm">
            <IconInfoCircle size={16} style={{ flex: "none" }} /> {note}
          </Group>
        ))}
      </Panel>
      {outcome && (
        <div className={css.pair}>
          <Picks round={round} />
          <Balance round={round} />
        </div>
      )}
    </Stack>
  );
}

function Facts({ round: { settings, outcome, created_at } }: { round: Round }) {
  const mines = settings?.strategy === "closed-world";
  const fromData = settings?.threshold == null ? ", from the data" : "";
  const facts = {
    Strategy: settings && STRATEGIES[settings.strategy ?? "default"].label,
    "Asked for":
      settings &&
      `${settings.count ? number(settings.count) : `${settings.percent}% of`} ${settings.unit}`,
    Used: outcome?.used.join(", "),
    Threshold: outcome?.threshold != null && `${outcome.threshold}${fromData}`,
    "Left out": settings?.leave_out?.join(", "),
    "Classes per image": mines && settings.classes_per_image,
    Embedder: outcome?.embedder,
    Seed: settings && String(settings.seed),
    Made: new Date(1000 * created_at).toLocaleString("en-GB", {
      dateStyle: "medium",
      timeStyle: "short",
    }),
  };
  return (
    <dl className={css.facts}>
      {Object.entries(facts).map(
        ([name, value]) =>
          value && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

function ExportMenu({ round }: { round: Round }) {
  const { id } = useProject().project;
  const item = (label: string, query: string) => (
    <Menu.Item
      component="a"
      download
      href={`/api/projects/${id}/rounds/${round.number}/export?${query}`}
    >
      {label}
    </Menu.Item>
  );
  return (
    <Menu position="bottom-end">
      <Menu.Target>
        <Button variant="default" rightSection={<IconChevronDown size={15} />}>
          Export list
        </Button>
      </Menu.Target>
      <Menu.Dropdown>
        {item("Frame names, one a line", "unit=frames")}
        {round.scenes > 0 && !round.loose_frames && item("Scene names, one a line", "unit=scenes")}
        {item("Frames and scenes, for a spreadsheet", "unit=frames&format=csv")}
        {item("Everything with the settings, as JSON", "format=json")}
      </Menu.Dropdown>
    </Menu>
  );
}

function Picks({ round }: { round: Round }) {
  const { id } = useProject().project;
  const query = useInfiniteQuery({
    queryKey: [...keyOfRound(id, round), "picks"],
    queryFn({ pageParam: cursor }) {
      const { params } = aboutRound(id, round.number);
      const query = { cursor, covers: true, limit: PICKS_PER_PAGE };
      return unwrap(
        api.GET("/api/projects/{project_id}/rounds/{number}/frames", {
          params: { ...params, query },
        }),
      );
    },
    initialPageParam: "",
    getNextPageParam: (page) => page.next_cursor,
    placeholderData: keepPreviousData,
  });
  const byScene = round.outcome?.unit === "scenes";
  const picks = query.data?.pages.flatMap((page) => page.items);
  return (
    <Panel
      title="Picks"
      text={`${byScene ? "One image of each scene, in" : "In"} the order of the queue.`}
    >
      {picks ? (
        <div role="list" aria-label="Picks" className={explore.grid}>
          {picks.map((image) => (
            <Thumb
              key={image.frame_id}
              image={image}
              caption={(byScene && image.scene) || undefined}
            />
          ))}
        </div>
      ) : (
        <Pending query={query} />
      )}
      {query.hasNextPage && (
        <Button
          variant="default"
          loading={query.isFetchingNextPage}
          onClick={() => void query.fetchNextPage()}
        >
          Show more
        </Button>
      )}
    </Panel>
  );
}
