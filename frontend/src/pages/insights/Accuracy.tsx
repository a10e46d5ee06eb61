import { Table } from "@mantine/core";

import type { Schemas } from "../../api/client";
import { Panel } from "../common/parts";
import { useProject } from "../common/queries";
import { count, number } from "../common/text";
import { colorAt, Meter, Note, Nothing, Swatch } from "./charts";
import css from "./insights.module.css";
import { detectorName, share, type ScoreProps } from "./shared";

type Measured = Schemas["DetectorAccuracy"];
type Column = [heading: string, show: (measured: Measured) => string];

const fixed = (value: number | null | undefined, unit = "") =>
  value == null ? "–" : `${value.toFixed(2)}${unit}`;

const KNOWN: Column = ["mAP on classes it knows", (one) => share(one.map_of_known, 1)];
const COCO: Column[] = [
  ["AP50", ({ coco }) => share(coco?.ap50, 1)],
  ["AP75", ({ coco }) => share(coco?.ap75, 1)],
];
const NUSCENES: Column[] = [
  ["NDS", ({ nuscenes }) => share(nuscenes?.nds, 1)],
  ["Position error", ({ nuscenes }) => fixed(nuscenes?.translation_error, " m")],
  ["Size error", ({ nuscenes }) => fixed(nuscenes?.scale_error)],
  ["Heading error", ({ nuscenes }) => fixed(nuscenes?.orientation_error, " rad")],
];

export function Accuracy({ scores: { accuracy, speeds, effort } }: ScoreProps) {
  const { project } = useProject();
  const images = project.kind === "image";
  const partial = accuracy.detectors.some(({ classes }) => classes.some(({ known }) => !known));
  const speed = ({ id }: Measured) => {
    const each = speeds.find((one) => one.id === id)?.seconds_per_frame;
    return each === undefined ? "not timed" : `${number(Math.ceil(1000 * each))} ms`;
  };
  const columns: Column[] = [
    ...(partial ? [KNOWN] : []),
    ...(images ? COCO : NUSCENES),
    ["Time per frame", speed],
    ["Frames", ({ frames }) => number(frames)],
  ];
  const color = (id: number) => colorAt(effort.detectors.findIndex((one) => one.id === id));
  return (
    <Panel
      title="Accuracy and speed"
      text={`Mean average precision (mAP) sums up how well a detector finds and names objects, whatever its threshold. Higher is better. ${
        images
          ? "This is COCO's: the mean over overlaps from 50% (AP50) to 95%."
          : "This is nuScenes': a box counts if its centre is within 0.5, 1, 2 or 4 m of the object's."
      }`}
    >
      {accuracy.detectors.length ? (
        <>
          <div className={css.scroll}>
            <Table className={css.figures}>
              <Table.Thead>
                <Table.Tr>
                  <Table.Th>Detector</Table.Th>
                  <Table.Th data-meter>mAP</Table.Th>
                  {columns.map(([heading]) => (
                    <Table.Th key={heading}>{heading}</Table.Th>
                  ))}
                </Table.Tr>
              </Table.Thead>
              <Table.Tbody>
                {[...accuracy.detectors]
                  .sort((a, b) => b.map - a.map)
                  .map((one) => (
                    <Table.Tr key={one.id}>
                      <Table.Td>
                        <Swatch color={color(one.id)}>{detectorName(project, one.id)}</Swatch>
                      </Table.Td>
                      <Table.Td data-meter>
                        <Meter value={one.map} color={color(one.id)}>
                          {share(one.map, 1)}
                        </Meter>
                      </Table.Td>
                      {columns.map(([heading, show]) => (
                        <Table.Td key={heading}>{show(one)}</Table.Td>
                      ))}
                    </Table.Tr>
                  ))}
              </Table.Tbody>
            </Table>
          </div>
          <Note>
            Measured on {accuracy.complete ? "all" : "only the latest"}{" "}
            {count(accuracy.frames, "checked frame")} with detections. Accepted boxes began as the
            detectors&apos; own, so expect higher figures than on labels drawn from nothing. Only
            detectors that this server runs are timed.
          </Note>
          {!images && (
            <Note>
              The nuScenes detection score (NDS) blends mAP with the errors of the boxes that were
              found. Those are means over the classes, and a class that a detector never finds
              counts as an error of 1. Velocity and attribute errors are left out, as these labels
              cannot supply them, so NDS here is (5 × mAP + three marks) ÷ 8, where a mark is 1 −
              the error, and at least 0. The official formula divides by 10.
            </Note>
          )}
        </>
      ) : (
        <Nothing>No checked frame has both objects and detections yet.</Nothing>
      )}
    </Panel>
  );
}
