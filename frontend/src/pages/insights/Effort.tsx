import { BarChart, LineChart } from "@mantine/charts";
import { Anchor, Group, List, Table } from "@mantine/core";
import { Link } from "react-router";

import type { Schemas } from "../../api/client";
import { Figure, Panel } from "../common/parts";
import { useProject } from "../common/queries";
import { useRole } from "../common/roles";
import { count, duration, number, percent } from "../common/text";
import {
  CHART,
  colorAt,
  FUSION_COLOR,
  Legend,
  Meter,
  Note,
  Nothing,
  Swatch,
  titled,
} from "./charts";
import css from "./insights.module.css";
import { detectorName, share, type ScoreProps } from "./shared";

type Props = { effort: Schemas["Effort"] };

const KINDS = [
  { name: "missed", label: "Drawn", color: "orange.6" },
  { name: "loose", label: "Moved", color: "blue.5" },
  { name: "wrong_class", label: "Relabelled", color: "red.6" },
  { name: "false", label: "Deleted", color: "grape.5" },
] as const;

export const hours = (value: number) => (value < 0 ? "−" : "") + duration(3600 * Math.abs(value));

export function Effort({ scores: { effort, sources } }: ScoreProps) {
  const others = [
    [sources.imported, "imported"],
    [sources.blind, "labelled blind"],
    [sources.unopened, "submitted without being opened"],
  ] as const;
  const leftOut = others.filter(([n]) => n).map(([n, how]) => `${count(n, "frame")} ${how}`);
  return (
    <>
      <Panel
        title="Effort"
        text="The time it takes to correct the boxes, as a share of the time to draw every object from nothing. Lower is better: 0% needs no corrections, and 100% is no help at all."
      >
        {effort.fusion.objects ? (
          <>
            <OverTime effort={effort} />
            <Methods effort={effort} />
            <Note>
              Fusion is scored on the boxes that people were really shown. Each detector is scored
              as if it had been used alone, with the score threshold that had worked best on the
              frames before; the first ten set their own. Boxes that people accept become the
              labels, which favours fusion somewhat.
            </Note>
          </>
        ) : (
          <Nothing>Effort appears once someone has checked proposed boxes in the editor.</Nothing>
        )}
        {leftOut.length > 0 && <Note>Left out, as nothing was shown: {leftOut.join(", ")}.</Note>}
      </Panel>
      {effort.fusion.objects > 0 && (
        <div className={css.pair}>
          <Kinds effort={effort} />
          <TimeSaved effort={effort} />
        </div>
      )}
    </>
  );
}

/** Each stretch of frames, as "41–60". */
const stretches = ({ over_time }: Props["effort"]) =>
  over_time.map((point) => ({
    ...point,
    span: `${number(point.through - point.fusion.frames + 1)}–${number(point.through)}`,
  }));

function OverTime({ effort }: Props) {
  const { project } = useProject();
  const series = [
    { name: "fusion", label: "Fusion, as shown", color: FUSION_COLOR },
    ...effort.detectors.map(({ id }, place) => ({
      name: String(id),
      label: detectorName(project, id),
      color: colorAt(place),
    })),
  ];
  const data = stretches(effort).map(({ through, span, fusion, detectors }) => ({
    ...detectors,
    through,
    span,
    fusion: fusion.effort,
  }));
  const spanAt = (through: unknown) => data.find((point) => point.through === through)?.span;
  return (
    <LineChart
      {...CHART}
      h={320}
      data={data}
      dataKey="through"
      series={series}
      curveType="linear"
      withDots={data.length < 3}
      valueFormatter={(value) => percent(value)}
      xAxisLabel="Frames checked"
      xAxisProps={{ type: "number", domain: [0, "dataMax"], tickFormatter: number }}
      tooltipProps={titled((through) => `Frames ${spanAt(through)}`, series, percent)}
      lineProps={({ name }) => ({ strokeWidth: name === "fusion" ? 4 : 1.5 })}
    />
  );
}

function Methods({ effort: { fusion, detectors } }: Props) {
  const { project } = useProject();
  const rows = [
    { ...fusion, name: "Fusion, as shown", color: FUSION_COLOR, cut: "" },
    ...detectors
      .map((one, place) => ({
        ...one,
        name: `${detectorName(project, one.id)} alone`,
        color: colorAt(place),
        cut: one.threshold?.toLocaleString("en", { maximumSignificantDigits: 2 }) ?? "none kept",
      }))
      .filter(({ frames }) => frames)
      .sort((a, b) => (a.effort ?? Infinity) - (b.effort ?? Infinity)),
  ];
  const longest = Math.max(...rows.map((row) => row.effort ?? 0)) || 1;
  return (
    <div className={css.scroll}>
      <Table className={css.figures} aria-label="Effort of each method">
        <Table.Thead>
          <Table.Tr>
            <Table.Th>Boxes from</Table.Th>
            <Table.Th data-meter>Effort</Table.Th>
            <Table.Th>Right as is</Table.Th>
            {KINDS.map(({ name, label }) => (
              <Table.Th key={name}>{label}</Table.Th>
            ))}
            <Table.Th>Frames</Table.Th>
            <Table.Th>Threshold now</Table.Th>
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {rows.map((row) => (
            <Table.Tr key={row.name}>
              <Table.Td>
                <Swatch color={row.color}>{row.name}</Swatch>
              </Table.Td>
              <Table.Td data-meter>
                <Meter value={(row.effort ?? 0) / longest} color={row.color}>
                  {share(row.effort, 1)}
                </Meter>
              </Table.Td>
              <Table.Td>{number(row.correct)}</Table.Td>
              {KINDS.map(({ name }) => (
                <Table.Td key={name}>{number(row[name])}</Table.Td>
              ))}
              <Table.Td>{number(row.frames)}</Table.Td>
              <Table.Td>{row.cut}</Table.Td>
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
    </div>
  );
}

function Kinds({ effort }: Props) {
  const data = stretches(effort).map(({ span, fusion }) => ({
    span,
    ...Object.fromEntries(
      KINDS.map(({ name }) => [name, fusion.objects ? (100 * fusion[name]) / fusion.objects : 0]),
    ),
  }));
  return (
    <Panel
      title="Corrections"
      text="What people had to do for every 100 objects: draw one that was missed, move a loose box, change a wrong class, or delete a false box."
    >
      <BarChart
        {...CHART}
        type="stacked"
        data={data}
        dataKey="span"
        series={[...KINDS]}
        maxBarWidth={48}
        xAxisLabel="Frames checked"
        xAxisProps={{ minTickGap: 24 }}
        valueFormatter={(value) => number(Math.round(10 * value) / 10)}
      />
      <Legend series={[...KINDS]} />
    </Panel>
  );
}

function TimeSaved({ effort: { costs, fusion, detectors, hours_by_hand, hours_saved } }: Props) {
  const { leads } = useRole();
  // One that ran on fewer frames would look cheap.
  const rivals = detectors.filter(({ frames }) => frames === fusion.frames);
  const overBest = Math.min(...rivals.map((one) => one.seconds)) - fusion.seconds;
  return (
    <Panel
      title="Time saved"
      text={`An estimate from counted corrections, not a timing of people. It covers ${count(fusion.objects, "object")} in ${count(fusion.frames, "frame")}.`}
    >
      <Group gap="xs" style={{ columnGap: 40 }}>
        <Figure label="Drawing everything" value={hours(hours_by_hand)} />
        <Figure label="Correcting" value={duration(fusion.seconds)} />
        <Figure label="Saved" value={hours(hours_saved)} />
        {rivals.length > 0 && (
          <Figure label="Saved over the best detector" value={hours(overBest / 3600)} />
        )}
      </Group>
      <div>
        <Note>It assumes that:</Note>
        <List size="sm" spacing={4} mt={6}>
          <List.Item>
            drawing a box takes {costs.missed} s, moving one {costs.loose} s, changing its class{" "}
            {costs.wrong_class} s and deleting one {costs.false} s
            {leads && (
              <>
                {" "}
                (
                <Anchor inherit component={Link} to="../settings/fusion">
                  change these
                </Anchor>
                )
              </>
            )}
            ;
          </List.Item>
          <List.Item>looking at a box that is right takes no time;</List.Item>
          <List.Item>
            a box that overlaps its final place by 70% (IoU; 50% for small objects) is right as it
            is, even if someone nudged it;
          </List.Item>
          <List.Item>accepting a faint candidate takes as long as drawing.</List.Item>
        </List>
      </div>
    </Panel>
  );
}
