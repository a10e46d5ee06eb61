import { Anchor, Progress, Table } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";

import common from "../common/common.module.css";
import { useProject } from "../common/queries";
import { count, number, sum } from "../common/text";
import { workloadsQuery } from "./assignments";
import { NO_FILTERS, useFilters } from "./filters";
import css from "./frames.module.css";

/** Who has what. It shows only once something is assigned. */
export function Workloads() {
  const { project } = useProject();
  const [, filter] = useFilters();
  const { data = [] } = useQuery(workloadsQuery(project.id));
  const loads = data.filter(({ waiting, rejected, done }) => waiting + rejected + done > 0);
  if (!loads.length) return null;
  const left = sum(loads.map(({ waiting, rejected }) => waiting + rejected));
  return (
    <details className={`${common.panel} ${css.workloads}`}>
      <summary>
        <b>Who has what</b> {count(left, "assigned frame")} left to do
      </summary>
      <Table
        mt="xs"
        aria-label="Who has what"
        data={{
          head: ["Member", "To do", "Rejected", "Submitted", "Whole scenes", "Progress"],
          body: loads.map(({ user, waiting, rejected, done, scenes }) => [
            <Anchor
              component="button"
              inherit
              c="iris.3"
              title="Show their frames"
              onClick={() => filter({ ...NO_FILTERS, assigned_to: user.id })}
            >
              {user.name}
            </Anchor>,
            ...[waiting, rejected, done, scenes].map(number),
            <Progress
              size={6}
              miw={160}
              color="teal.5"
              aria-label="Submitted"
              value={(100 * done) / (waiting + rejected + done)}
            />,
          ]),
        }}
      />
    </details>
  );
}
