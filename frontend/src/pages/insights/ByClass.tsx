import { Group, Select, Table } from "@mantine/core";
import { useState } from "react";

import { ClassName, Panel } from "../common/parts";
import { useProject } from "../common/queries";
import { number } from "../common/text";
import { usePaged } from "../common/usePaged";
import { FUSION_COLOR, Meter } from "./charts";
import css from "./insights.module.css";
import { classOf, share, type InsightProps, type ScoreProps } from "./shared";

export function ByClass({ insights: { detectors }, scores }: InsightProps & ScoreProps) {
  const { classes } = useProject().project;
  const [chosen, choose] = useState<string | null>(null);
  const detector = detectors.find(({ id }) => String(id) === chosen) ?? detectors[0]!;
  const measured = scores.accuracy.detectors.find(({ id }) => id === detector.id);
  const averages = new Map(measured?.classes.map((one) => [one.class_id, one]));
  const rates = new Map(detector.classes.map((one) => [one.class_id, one]));
  const met = scores.classes.filter(({ class_id, objects }) => objects || rates.has(class_id));
  const { shown, pager } = usePaged(met, 8);
  const meter = (value: number | null | undefined, color: string) => (
    <Table.Td data-meter>
      <Meter value={value ?? 0} color={color}>
        {share(value)}
      </Meter>
    </Table.Td>
  );
  return (
    <Panel
      title="By class"
      text="Precision is the share of a detector's boxes that were right, and recall the share of the objects that it found. Both count every box above its lowest score, as the confusion matrix does."
      aside={
        <Select
          aria-label="Detector"
          data={detectors.map(({ id, name }) => ({ value: String(id), label: name }))}
          value={String(detector.id)}
          onChange={choose}
          allowDeselect={false}
        />
      }
    >
      <div className={css.scroll}>
        <Table className={css.figures}>
          <Table.Thead>
            <Table.Tr>
              <Table.Th>Class</Table.Th>
              <Table.Th>Objects</Table.Th>
              <Table.Th data-meter>Precision</Table.Th>
              <Table.Th data-meter>Recall</Table.Th>
              <Table.Th data-meter>Average precision</Table.Th>
            </Table.Tr>
          </Table.Thead>
          <Table.Tbody>
            {shown.map(({ class_id, objects }) => (
              <Table.Tr key={class_id}>
                <Table.Td>
                  <ClassName entry={classOf(classes, class_id)} />
                </Table.Td>
                <Table.Td>{number(objects)}</Table.Td>
                {averages.get(class_id)?.known === false ? (
                  <Table.Td data-meter colSpan={3} c="dimmed">
                    It does not know this class
                  </Table.Td>
                ) : (
                  <>
                    {meter(rates.get(class_id)?.precision, "blue.5")}
                    {meter(rates.get(class_id)?.recall, "teal.5")}
                    {meter(averages.get(class_id)?.ap, FUSION_COLOR)}
                  </>
                )}
              </Table.Tr>
            ))}
          </Table.Tbody>
        </Table>
      </div>
      {pager && <Group justify="end">{pager}</Group>}
    </Panel>
  );
}
