import { Group, Pagination, Select, Switch, Table, Text } from "@mantine/core";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { api, unwrap, type Schemas } from "../../api/client";
import { ClassName, Panel } from "../common/parts";
import { about, aboutProject, activeClasses, useProject } from "../common/queries";
import { Refusal } from "../common/states";
import { count, number, percent, sum } from "../common/text";
import css from "./insights.module.css";
import { classOf, LIVE, type InsightProps } from "./shared";

type Vote = Schemas["BksRow"]["votes"][number];

const SILENCES = { missed: "missed", abstained: "abstained", not_run: "did not run" };
const TRUTHS_SHOWN = 3;
const PAGE_SIZE = 12;

export function BksTable({ insights: { detectors } }: InsightProps) {
  const { project } = useProject();
  const { classes } = project;
  const [view, setView] = useState({ page: 1, disagreeing: false, classId: null as string | null });
  const query = {
    cursor: String((view.page - 1) * PAGE_SIZE),
    limit: PAGE_SIZE,
    disagreeing: view.disagreeing,
    class_id: view.classId === null ? undefined : Number(view.classId),
  };
  const { data, error } = useQuery({
    queryKey: [...aboutProject(project.id), "bks", query],
    queryFn: () =>
      unwrap(
        api.GET("/api/projects/{project_id}/insights/bks", {
          params: { ...about(project.id).params, query },
        }),
      ),
    placeholderData: keepPreviousData,
    ...LIVE,
  });
  const pages = Math.max(Math.ceil((data?.total ?? 0) / PAGE_SIZE), view.page);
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
        <Group>
          <Select
            aria-label="Class"
            placeholder="Any class"
            data={activeClasses(project).map(({ id, name }) => ({
              value: String(id),
              label: name,
            }))}
            value={view.classId}
            onChange={(classId) => setView({ ...view, page: 1, classId })}
            limit={100}
            w={170}
            searchable
            clearable
          />
          <Switch
            label="Only disagreements"
            checked={view.disagreeing}
            onChange={({ target }) => setView({ ...view, page: 1, disagreeing: target.checked })}
          />
        </Group>
      }
    >
      <Refusal error={error} />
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
            {data?.items.map(({ votes, truths }, row) => {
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
          {data && count(data.total, "combination")}
        </Text>
        {pages > 1 && (
          <Pagination
            size="sm"
            total={pages}
            value={view.page}
            onChange={(page) => setView({ ...view, page })}
          />
        )}
      </Group>
    </Panel>
  );
}
