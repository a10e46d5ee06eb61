import { LineChart } from "@mantine/charts";
import { Anchor, Group, Table, Text } from "@mantine/core";
import { Link } from "react-router";

import type { Schemas } from "../../api/client";
import { Figure, Panel } from "../common/parts";
import { useProject } from "../common/queries";
import { useRole } from "../common/roles";
import { count, number, percent, sum } from "../common/text";
import { CHART, FUSION_COLOR, Legend, Meter, Note, Nothing, titled } from "./charts";
import css from "./insights.module.css";
import { seconds, share, type ScoreProps } from "./shared";

const GROUPS: Record<string, string> = {
  none: "Not flagged",
  any: "Flagged, for any reason",
  class: "Class in doubt",
  position: "Position in doubt",
  lone_vote: "Only one detector saw it",
  doubtful: "May be no object",
  heading: "Heading in doubt",
};
const NOTHING_SHOWN = "This appears once someone has checked proposed boxes in the editor.";
const QUARTERS = [0, 0.25, 0.5, 0.75, 1];

export function Trust({ scores }: ScoreProps) {
  return (
    <>
      <div className={css.pair}>
        <Flags scores={scores} />
        <Calibration scores={scores} />
      </div>
      <RubberStamping scores={scores} />
    </>
  );
}

function Flags({ scores: { flags } }: ScoreProps) {
  const halves = flags.filter(({ flag }) => flag === "none" || flag === "any");
  const flagged = flags.find(({ flag }) => flag === "any") ?? { boxes: 0, right: 0 };
  const boxes = sum(halves.map((group) => group.boxes));
  const wrong = boxes - sum(halves.map((group) => group.right));
  return (
    <Panel
      title="Flags"
      text="A flag asks for a closer look. Flags are worth following if flagged boxes need correcting far more often than the rest."
    >
      {boxes ? (
        <>
          <Group gap="xs" style={{ columnGap: 40 }}>
            <Figure label="Of the boxes were flagged" value={percent(flagged.boxes / boxes)} />
            <Figure
              label="Of the wrong boxes were flagged"
              value={share(wrong ? (flagged.boxes - flagged.right) / wrong : null)}
            />
          </Group>
          <Table className={css.figures}>
            <Table.Thead>
              <Table.Tr>
                <Table.Th />
                <Table.Th>Boxes</Table.Th>
                <Table.Th data-meter>Needed correcting</Table.Th>
              </Table.Tr>
            </Table.Thead>
            <Table.Tbody>
              {flags.map((group) => (
                <Table.Tr key={group.flag}>
                  <Table.Td pl={halves.includes(group) ? undefined : "xl"}>
                    {GROUPS[group.flag] ?? group.flag}
                  </Table.Td>
                  <Table.Td>{number(group.boxes)}</Table.Td>
                  <Table.Td data-meter>
                    <Meter
                      value={1 - group.right / group.boxes}
                      color={group.flag === "none" ? "dark.3" : "amber.5"}
                    >
                      {percent(1 - group.right / group.boxes)}
                    </Meter>
                  </Table.Td>
                </Table.Tr>
              ))}
            </Table.Tbody>
          </Table>
        </>
      ) : (
        <Nothing>{NOTHING_SHOWN}</Nothing>
      )}
    </Panel>
  );
}

function Calibration({ scores: { calibration } }: ScoreProps) {
  const series = [
    { name: "right", label: "Right as shown", color: FUSION_COLOR },
    { name: "ideal", label: "If the confidence were exact", color: "dark.3" },
  ];
  const data = [
    { confidence: 0, ideal: 0 },
    ...calibration.map(({ confidence, boxes, right }) => ({
      confidence,
      right: right / boxes,
      ideal: confidence,
    })),
    { confidence: 1, ideal: 1 },
  ];
  const axis = { domain: [0, 1], ticks: QUARTERS };
  const title = (confidence: unknown) => {
    const boxes = calibration.find((bin) => bin.confidence === confidence)?.boxes ?? 0;
    return `${count(boxes, "box", "boxes")} at about ${percent(Number(confidence))}`;
  };
  return (
    <Panel
      title="Confidence"
      text="Of the boxes that fusion gave 80%, about 80% should need no correction. Below the dashed line it is too sure of itself; above, too modest."
    >
      {calibration.length ? (
        <>
          <LineChart
            {...CHART}
            data={data}
            dataKey="confidence"
            series={series}
            curveType="linear"
            valueFormatter={(value) => percent(value)}
            xAxisLabel="Confidence shown"
            xAxisProps={{ ...axis, type: "number", tickFormatter: (at: number) => percent(at) }}
            yAxisProps={axis}
            lineProps={({ name }) =>
              name === "ideal" ? { dot: false, strokeDasharray: "5 5" } : {}
            }
            tooltipProps={titled(title, series, percent)}
          />
          <Legend series={series} />
        </>
      ) : (
        <Nothing>{NOTHING_SHOWN}</Nothing>
      )}
    </Panel>
  );
}

const points = (gap: number) => (100 * gap).toFixed(1).replace("-", "−");

function verdict({ value, low, high }: Schemas["Interval"]) {
  const range = `95% interval: ${points(low)} to ${points(high)}`;
  if (low > 0) {
    return `People agree with proposals ${points(value)} points more often when they can see them (${range}). Some boxes may be passing unchecked.`;
  }
  if (high < 0) {
    return `People agree with proposals ${points(-value)} points less often when they can see them (${range}). That is no sign of rubber-stamping.`;
  }
  return `No clear sign of rubber-stamping: the gap of ${points(value)} points could be chance (${range}). More blind frames narrow the interval.`;
}

function RubberStamping({ scores: { rubber_stamping: measured } }: ScoreProps) {
  const { blind_share } = useProject().project;
  const { leads } = useRole();
  const arms = measured && [
    { ...measured.seen, name: "Proposals shown", color: FUSION_COLOR },
    { ...measured.unseen, name: "Proposals hidden", color: "teal.5" },
  ];
  return (
    <Panel
      title="Rubber-stamping"
      text="On a blind frame the proposals are kept hidden, and people draw from nothing. If they agree with the proposals much more often when they can see them, they are accepting boxes that they would not have drawn."
    >
      {measured && arms ? (
        <>
          <Text fw={550} c={measured.gap.low > 0 ? "amber.3" : undefined}>
            {verdict(measured.gap)}
          </Text>
          <div className={css.scroll}>
            <Table className={css.figures}>
              <Table.Thead>
                <Table.Tr>
                  <Table.Th />
                  <Table.Th data-meter>Proposed boxes that the submission bore out</Table.Th>
                  <Table.Th>95% interval</Table.Th>
                  <Table.Th>Frames</Table.Th>
                  <Table.Th>Boxes</Table.Th>
                  <Table.Th>Active time per object</Table.Th>
                </Table.Tr>
              </Table.Thead>
              <Table.Tbody>
                {arms.map(({ name, color, agreement, frames, boxes, seconds_per_object }) => (
                  <Table.Tr key={name}>
                    <Table.Td>{name}</Table.Td>
                    <Table.Td data-meter>
                      <Meter value={agreement.value} color={color}>
                        {percent(agreement.value, 1)}
                      </Meter>
                    </Table.Td>
                    <Table.Td>
                      {percent(agreement.low, 1)} to {percent(agreement.high, 1)}
                    </Table.Td>
                    <Table.Td>{number(frames)}</Table.Td>
                    <Table.Td>{number(boxes)}</Table.Td>
                    <Table.Td>{seconds(seconds_per_object)}</Table.Td>
                  </Table.Tr>
                ))}
              </Table.Tbody>
            </Table>
          </div>
          <Note>
            First submissions only, before any review, and only from stretches of the work that had
            both kinds of frame. Boxes drawn by hand scatter, so expect a small gap even from
            careful people.
          </Note>
        </>
      ) : blind_share ? (
        <Nothing>
          {percent(blind_share)} of the frames are served blind. This appears once the first of them
          is submitted.
        </Nothing>
      ) : (
        <Nothing>
          No frames are served blind.{" "}
          {leads && (
            <Anchor inherit component={Link} to="../settings/review">
              Choose a share in the settings.
            </Anchor>
          )}
        </Nothing>
      )}
    </Panel>
  );
}
