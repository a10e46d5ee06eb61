import { Group, Loader, SegmentedControl, Text } from "@mantine/core";
import { IconChartGridDots } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useSearchParams } from "react-router";

import { api, unwrap } from "../../api/client";
import common from "../common/common.module.css";
import { Figure } from "../common/parts";
import { about, aboutProject, useProject } from "../common/queries";
import { Empty, Pending } from "../common/states";
import { number, sum } from "../common/text";
import { useTitle } from "../common/useTitle";
import { Detectors, Differences } from "./Detectors";
import { Effort, hours } from "./Effort";
import css from "./insights.module.css";
import { Progress } from "./Progress";
import { LIVE, share } from "./shared";
import { Trust } from "./Trust";

const VIEWS = [
  { value: "effort", label: "Effort", View: Effort },
  { value: "progress", label: "Progress", View: Progress },
  { value: "trust", label: "Flags and trust", View: Trust },
  { value: "detectors", label: "Detectors", View: Detectors },
  { value: "diversity", label: "Diversity", View: Differences },
];

export function InsightsPage() {
  const { project, progress } = useProject();
  useTitle("Insights", project.name);
  const [search, setSearch] = useSearchParams();
  const query = useQuery({
    queryKey: [...aboutProject(project.id), "scores"],
    queryFn: () => unwrap(api.GET("/api/projects/{project_id}/insights/scores", about(project.id))),
    ...LIVE,
  });
  const scores = query.data;
  if (!scores) return <Pending query={query} />;
  const checked = sum(Object.values(scores.sources));
  if (!checked && scores.current && !progress.frames.rejected) {
    return (
      <Empty
        icon={IconChartGridDots}
        title="No frame has been checked yet"
        text="Submit a frame, and this page shows how the work is going, how much time the proposals save, and where each detector errs."
      />
    );
  }
  const { value, View } = VIEWS.find((view) => view.value === search.get("view")) ?? VIEWS[0]!;
  const { effort, classes } = scores;
  return (
    <>
      <Group className={common.panel} gap="xs" py="md" style={{ columnGap: 56 }}>
        <Figure
          label="Frames checked"
          value={`${number(checked)} of ${number(progress.frames.total)}`}
        />
        <Figure label="Objects" value={number(sum(classes.map(({ objects }) => objects)))} />
        <Figure label="Effort, against drawing by hand" value={share(effort.fusion.effort)} />
        <Figure label="Time saved, estimated" value={hours(effort.hours_saved)} />
        <Group gap="xs" ml="auto">
          {!scores.current && <Loader size={14} />}
          <Text size="sm" c="dimmed">
            {scores.current ? "Follows the work live" : "Catching up with the work…"}
          </Text>
        </Group>
      </Group>
      <div className={css.scroll}>
        <SegmentedControl
          aria-label="View"
          color="iris"
          data={VIEWS.map((view) => ({ value: view.value, label: view.label }))}
          value={value}
          onChange={(view) => setSearch({ view }, { replace: true })}
        />
      </div>
      <View scores={scores} />
    </>
  );
}
