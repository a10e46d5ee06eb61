import { AreaChart, BarChart } from "@mantine/charts";
import { Group, Table } from "@mantine/core";

import { ClassName, Figure, Panel } from "../common/parts";
import { useProject } from "../common/queries";
import { useRole } from "../common/roles";
import { duration, number, percent, sum } from "../common/text";
import { usePaged } from "../common/usePaged";
import { CHART, FUSION_COLOR, Meter, Nothing, titled } from "./charts";
import css from "./insights.module.css";
import { People } from "./People";
import { classOf, seconds, type ScoreProps } from "./shared";

const DAY = 86_400;

export function Progress({ scores }: ScoreProps) {
  return (
    <>
      <Checked scores={scores} />
      <div className={css.pair}>
        <Balance scores={scores} />
        <ActiveTime scores={scores} />
      </div>
      {useRole().leads && <People />}
    </>
  );
}

function Checked({ scores }: ScoreProps) {
  const { total, done, rejected } = useProject().progress.frames;
  const points = scores.progress;
  const span = points.length ? points.at(-1)!.at - points[0]!.at : 0;
  const day = { month: "short", day: "numeric" } as const;
  const time = { hour: "2-digit", minute: "2-digit" } as const;
  const when = (at: unknown, format: Intl.DateTimeFormatOptions) =>
    new Date(1000 * Number(at)).toLocaleString(undefined, format);
  const ticks = span > 4 * DAY ? day : span > DAY / 2 ? { ...day, ...time } : time;
  const series = [{ name: "frames", label: "Checked", color: FUSION_COLOR }];
  return (
    <Panel
      title="Progress"
      text="Checked frames, by when each was first submitted or imported. A rejected frame drops out until it is submitted again."
      aside={
        <Group gap={40}>
          <Figure label="Done" value={percent(done / (total || 1))} />
          <Figure label="Still to do" value={number(total - done)} />
          {rejected > 0 && <Figure label="Of those, sent back" value={number(rejected)} />}
        </Group>
      }
    >
      {points.length ? (
        <AreaChart
          {...CHART}
          data={points}
          dataKey="at"
          series={series}
          curveType="linear"
          withDots={false}
          valueFormatter={number}
          yAxisProps={{ allowDecimals: false }}
          xAxisProps={{
            type: "number",
            domain: ["dataMin", "dataMax"],
            ticks: points.map(({ at }) => at),
            minTickGap: 80,
            tickFormatter: (at) => when(at, ticks),
          }}
          tooltipProps={titled((at) => when(at, { ...day, ...time }), series, number)}
        />
      ) : (
        <Nothing>No frame is checked at the moment.</Nothing>
      )}
    </Panel>
  );
}

function Balance({ scores }: ScoreProps) {
  const { classes } = useProject().project;
  const { shown, pager } = usePaged(scores.classes, 8);
  const total = sum(scores.classes.map(({ objects }) => objects)) || 1;
  const most = scores.classes[0]?.objects || 1;
  return (
    <Panel
      title="Class balance"
      text="Objects in the checked frames. A model trained on them will be weakest on the classes at the end."
    >
      <Table className={css.figures} withRowBorders={false}>
        <Table.Tbody>
          {shown.map(({ class_id, objects }) => (
            <Table.Tr key={class_id}>
              <Table.Td>
                <ClassName entry={classOf(classes, class_id)} />
              </Table.Td>
              <Table.Td data-meter w="65%">
                <Meter value={objects / most} color={classOf(classes, class_id).color}>
                  {number(objects)}
                </Meter>
              </Table.Td>
              <Table.Td c="dimmed">{percent(objects / total)}</Table.Td>
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
      <Group justify="end">{pager}</Group>
    </Panel>
  );
}

function ActiveTime({ scores: { active_time } }: ScoreProps) {
  const { bars, mean_seconds } = active_time;
  const data = bars.map(({ under_seconds, frames }, place) => ({
    frames,
    time: under_seconds
      ? `< ${duration(under_seconds)}`
      : `≥ ${duration(bars[place - 1]!.under_seconds!)}`,
  }));
  return (
    <Panel
      title="Active time per frame"
      text="Frames by how long someone worked on them before first submitting. Idle time is left out."
      aside={mean_seconds !== null && <Figure label="On average" value={seconds(mean_seconds)} />}
    >
      {mean_seconds === null ? (
        <Nothing>
          No frame has been timed yet. The editor times its frames; scripts need not.
        </Nothing>
      ) : (
        <BarChart
          {...CHART}
          data={data}
          dataKey="time"
          series={[{ name: "frames", label: "Frames", color: FUSION_COLOR }]}
          valueFormatter={number}
          xAxisProps={{ interval: 0, tick: { fontSize: 11, fill: "currentColor" } }}
          yAxisProps={{ allowDecimals: false }}
        />
      )}
    </Panel>
  );
}
