import { Badge, Button, Group, Progress, Switch, Text, Tooltip } from "@mantine/core";
import { IconPlus, IconStack2 } from "@tabler/icons-react";
import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { useState } from "react";
import { Link, useNavigate, useParams } from "react-router";

import { api, unwrap } from "../../../api/client";
import { about, aboutProject, hasModels, useProject } from "../../common/queries";
import { useRole } from "../../common/roles";
import { Empty, Pending, Refusal } from "../../common/states";
import { count, number } from "../../common/text";
import { useTitle } from "../../common/useTitle";
import { selectionQuery } from "../queries";
import { NewRound } from "./NewRound";
import { roundsQuery, titleOf, type Round, type Settings } from "./queries";
import { RoundDetail } from "./RoundDetail";
import css from "./rounds.module.css";

const STATES: Record<Round["state"], { label: string; color: string }> = {
  computing: { label: "Computing", color: "cyan" },
  failed: { label: "Failed", color: "red" },
  preview: { label: "Preview", color: "iris" },
  applied: { label: "Applied", color: "amber" },
  withdrawn: { label: "Withdrawn", color: "gray" },
};
const FINISHED = { label: "Finished", color: "teal" };

export function RoundsPage() {
  const { project } = useProject();
  useTitle("Rounds", project.name);
  const { leads } = useRole();
  const navigate = useNavigate();
  const wanted = Number(useParams().number);
  const list = useQuery(roundsQuery(project.id));
  const pool = useQuery(selectionQuery(project.id));
  const [draft, setDraft] = useState<Settings | null>(null);
  const [rounds, selection] = [list.data, pool.data];
  if (!rounds || !selection) return <Pending query={rounds ? pool : list} />;
  const { frames, frames_left, scenes, scenes_left } = selection;
  const address = (round: Round) => `/projects/${project.id}/rounds/${round.number}`;
  const current = rounds.find((round) => round.number === wanted) ?? rounds[0];
  const start = leads && (
    <Button
      leftSection={<IconPlus size={17} />}
      disabled={!frames_left}
      onClick={() => setDraft({})}
    >
      New round
    </Button>
  );
  return (
    <>
      <Group gap="lg">
        <Text size="sm" c="dimmed" flex="1 1 240px">
          {number(frames_left)} of {count(frames, "frame")}
          {scenes > 0 && ` and ${number(scenes_left)} of ${count(scenes, "scene")}`} left to pick
        </Text>
        {leads && hasModels(project) && <DetectionLimit limited={selection.detect_selected_only} />}
        {current && start}
      </Group>
      {current ? (
        <div className={css.page}>
          <nav aria-label="Rounds" className={css.list}>
            {rounds.map((round) => (
              <Link
                key={round.number}
                to={address(round)}
                aria-current={round === current || undefined}
              >
                <Entry round={round} />
              </Link>
            ))}
          </nav>
          <RoundDetail key={current.created_at} round={current} onAgain={setDraft} />
        </div>
      ) : (
        <Empty
          icon={IconStack2}
          title="Label the frames that matter first"
          text="A round picks frames or scenes that are rare, new or doubtful. You see its picks and its class balance, and then it moves them to the front of the queue."
        >
          {start}
        </Empty>
      )}
      {draft && (
        <NewRound
          selection={selection}
          like={draft}
          onClose={() => setDraft(null)}
          onStarted={(round) => {
            setDraft(null);
            void navigate(address(round));
          }}
        />
      )}
    </>
  );
}

function Entry({ round }: { round: Round }) {
  const { state, frames, submitted } = round;
  const isApplied = state === "applied";
  const { label, color } = isApplied && submitted === frames ? FINISHED : STATES[state];
  return (
    <>
      <Group justify="space-between" wrap="nowrap" gap="xs">
        <b>Round {round.number}</b>
        <Badge size="sm" variant="light" tt="none" color={color}>
          {label}
        </Badge>
      </Group>
      <Text size="xs" c="dimmed" truncate>
        {frames > 0 && `${count(frames, "frame")} · `}
        {titleOf(round)}
      </Text>
      {isApplied && (
        <Progress
          size={3}
          mt={4}
          color="teal.5"
          aria-label="Submitted"
          value={(100 * submitted) / frames}
        />
      )}
    </>
  );
}

function DetectionLimit({ limited }: { limited: boolean }) {
  const { id } = useProject().project;
  const client = useQueryClient();
  const change = useMutation({
    mutationFn: (detect_selected_only: boolean) =>
      unwrap(
        api.PATCH("/api/projects/{project_id}/selection", {
          ...about(id),
          body: { detect_selected_only },
        }),
      ),
    onSettled: () => client.invalidateQueries({ queryKey: aboutProject(id) }),
  });
  return (
    <>
      <Refusal error={change.error} />
      <Tooltip
        multiline
        w={320}
        refProp="rootRef"
        label="Other frames are detected when labelling reaches them. Until then, rounds know nothing of their classes."
      >
        <Switch
          label="Detect only the frames of applied rounds"
          checked={change.isPending ? change.variables : limited}
          disabled={change.isPending}
          onChange={() => change.mutate(!limited)}
        />
      </Tooltip>
    </>
  );
}
