import { Group, Loader, Text } from "@mantine/core";
import { IconChartGridDots, IconRadar2 } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";

import { api, unwrap } from "../../api/client";
import common from "../common/common.module.css";
import { Figure } from "../common/parts";
import { about, aboutProject, useProject } from "../common/queries";
import { Empty, Pending } from "../common/states";
import { number, percent } from "../common/text";
import { useTitle } from "../common/useTitle";
import { Agreement } from "./Agreement";
import { BksTable } from "./BksTable";
import { Confusion } from "./Confusion";
import { Diversity } from "./Diversity";
import css from "./insights.module.css";

export function InsightsPage() {
  const { project, progress } = useProject();
  useTitle("Insights", project.name);
  const query = useQuery({
    queryKey: [...aboutProject(project.id), "insights"],
    queryFn: () => unwrap(api.GET("/api/projects/{project_id}/insights", about(project.id))),
    refetchInterval: 2_000,
    // Figures from before a spell of labelling would pass for current ones.
    gcTime: 0,
  });
  const insights = query.data;
  if (!insights) return <Pending query={query} />;
  const { frames, objects, detectors, mean_disagreement, model_frames } = insights;
  if (!detectors.length) {
    return (
      <Empty
        icon={IconRadar2}
        title="No detector is at work"
        text="This page compares the detectors with your corrections. You can add them in the settings."
      />
    );
  }
  if (!frames) {
    return (
      <Empty
        icon={IconChartGridDots}
        title="Nothing has been learned yet"
        text="Submit a frame, and this page shows where each detector is right, where it errs, and how much the detectors differ."
      />
    );
  }
  return (
    <>
      <Group className={common.panel} gap="xs" py="md" style={{ columnGap: 56 }}>
        <Figure label="Frames learned from" value={number(frames)} />
        <Figure label="Objects" value={number(objects)} />
        {detectors.length > 1 && (
          <Figure label="Mean disagreement" value={percent(mean_disagreement, 1)} />
        )}
        {model_frames > 0 && (
          <Figure label="Frames in the fitted model" value={number(model_frames)} />
        )}
        <Group gap="xs" ml="auto">
          {progress.learning && <Loader size={14} />}
          <Text size="sm" c="dimmed">
            {progress.learning ? "Learning…" : "Updates with every submitted frame"}
          </Text>
        </Group>
      </Group>
      <Confusion insights={insights} />
      <div className={css.pair}>
        <Diversity insights={insights} />
        <Agreement insights={insights} />
      </div>
      <BksTable insights={insights} />
    </>
  );
}
