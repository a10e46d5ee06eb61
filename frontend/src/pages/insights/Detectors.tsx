import { Anchor, Group } from "@mantine/core";
import { IconRadar2 } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Link } from "react-router";

import { api, unwrap } from "../../api/client";
import common from "../common/common.module.css";
import { Figure } from "../common/parts";
import { about, aboutProject, useProject } from "../common/queries";
import { useRole } from "../common/roles";
import { Empty, Pending } from "../common/states";
import { number, percent } from "../common/text";
import { Accuracy } from "./Accuracy";
import { Agreement } from "./Agreement";
import { BksTable } from "./BksTable";
import { ByClass } from "./ByClass";
import { Confusion } from "./Confusion";
import { Diversity } from "./Diversity";
import css from "./insights.module.css";
import { LIVE, type InsightProps, type ScoreProps } from "./shared";

function WithInsights({ show }: { show: (props: InsightProps) => ReactNode }) {
  const { id } = useProject().project;
  const query = useQuery({
    queryKey: [...aboutProject(id), "insights"],
    queryFn: () => unwrap(api.GET("/api/projects/{project_id}/insights", about(id))),
    ...LIVE,
  });
  if (!query.data) return <Pending query={query} />;
  if (query.data.detectors.length) return show({ insights: query.data });
  return (
    <Empty
      icon={IconRadar2}
      title="No detector is at work"
      text="This page compares the detectors with your corrections. A lead can add them in the settings."
    />
  );
}

export function Detectors({ scores }: ScoreProps) {
  return (
    <WithInsights
      show={({ insights }) => (
        <>
          <Accuracy scores={scores} />
          <ByClass insights={insights} scores={scores} />
          <Confusion insights={insights} />
        </>
      )}
    />
  );
}

export function Differences() {
  const { leads } = useRole();
  return (
    <WithInsights
      show={({ insights }) => (
        <>
          <Group className={common.panel} gap="xs" py="md" style={{ columnGap: 56 }}>
            <Figure label="Mean disagreement" value={percent(insights.mean_disagreement, 1)} />
            <Figure label="Frames learned from" value={number(insights.frames)} />
            {insights.model_frames > 0 && (
              <Figure label="Frames in the fitted model" value={number(insights.model_frames)} />
            )}
            {leads && (
              <Anchor component={Link} to="../pruning" size="sm" ml="auto">
                Which detectors could you do without?
              </Anchor>
            )}
          </Group>
          <div className={css.pair}>
            <Diversity insights={insights} />
            <Agreement insights={insights} />
          </div>
          <BksTable insights={insights} />
        </>
      )}
    />
  );
}
