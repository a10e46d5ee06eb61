import { Group, Switch, Table, Text } from "@mantine/core";
import { useState } from "react";

import type { Schemas } from "../../api/client";
import { ClassName, Panel } from "../common/parts";
import { useProject } from "../common/queries";
import { count, number, percent, sum } from "../common/text";
import { usePaged } from "../common/usePaged";
import css from "./insights.module.css";
import { classOf, type InsightProps } from "./shared";

type Vote = Schemas["BksRow"]["votes"][number];

const SILENCES = { missed: "missed", abstained: "abstained", not_run: "did not run" };
const TRUTHS_SHOWN = 3;

export function BksTable({ insights: { bks, bks_size, detectors } }: InsightProps) {
  const { classes } = useProject().project;
  const [splitOnly, setSplitOnly] = useState(false);
  const rows = splitOnly ? bks.filter(({ votes }) => new Set(votes).size > 1) : bks;
  const { shown, pager } = usePaged(rows, 12);
  const label = (vote: Vote | null) =>
    typeof vote === "number" ? (
      <ClassName entry={classOf(classes, vote)} />
    ) : (
      <Text span inherit c="dimmed" fs="italic">
        {vote ? SILENCES[vote] : "background"}
      </Text>
    );
  return (
    <Panel
      title="BKS table"
      text="The behaviour knowledge space: each row is a combination of what the detectors said, beside what such boxes turned out to be. A detector abstains on classes it does not know."
      aside={
        <Switch
          label="Only disagreements"
          checked={splitOnly}
          onChange={(event) => setSplitOnly(event.target.checked)}
        />
      }
    >
      <div className={css.scroll}>
        <Table highlightOnHover>
          <Table.Thead>
            <Table.Tr>
              {detectors.map(({ id, name }) => (
                <Table.Th key={id} maw={240}>
                  {name}
                </Table.Th>
              ))}
              <Table.Th ta="right">Times seen</Table.Th>
              <Table.Th pl="xl">Turned out to be</Table.Th>
            </Table.Tr>
          </Table.Thead>
          <Table.Tbody>
            {shown.map(({ votes, truths }, row) => {
              const seen = sum(truths.map((truth) => truth.count));
              return (
                <Table.Tr key={row}>
                  {votes.map((vote, column) => (
                    <Table.Td key={column}>{label(vote)}</Table.Td>
                  ))}
                  <Table.Td ta="right">{number(seen)}</Table.Td>
                  <Table.Td pl="xl">
                    <Group gap={2} style={{ columnGap: 20 }}>
                      {truths.slice(0, TRUTHS_SHOWN).map((truth) => (
                        <span key={truth.class_id}>
                          {label(truth.class_id)} <b>{percent(truth.count / seen)}</b>
                        </span>
                      ))}
                      {truths.length > TRUTHS_SHOWN && `and ${truths.length - TRUTHS_SHOWN} more`}
                    </Group>
                  </Table.Td>
                </Table.Tr>
              );
            })}
          </Table.Tbody>
        </Table>
      </div>
      <Group justify="space-between">
        <Text size="xs" c="dimmed">
          {bks.length < bks_size && `The ${number(bks.length)} commonest of `}
          {count(bks_size, "combination")}
        </Text>
        {pager}
      </Group>
    </Panel>
  );
}
