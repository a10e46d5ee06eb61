import { BarChart } from "@mantine/charts";
import { Table } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";

import { api, unwrap, type Schemas } from "../../api/client";
import { Panel } from "../common/parts";
import { about, aboutProject, useProject } from "../common/queries";
import { Pending } from "../common/states";
import { duration, number, percent } from "../common/text";
import { CHART, colorAt, Nothing, Swatch } from "./charts";
import css from "./insights.module.css";
import { LIVE, seconds } from "./shared";
import { timetable } from "./timetable";

type Person = Schemas["PersonInsight"];

export function People() {
  const { id } = useProject().project;
  const query = useQuery({
    queryKey: [...aboutProject(id), "people"],
    queryFn: () => unwrap(api.GET("/api/projects/{project_id}/insights/people", about(id))),
    ...LIVE,
  });
  return (
    <Panel
      title="People"
      text="Who submitted how much, and how often a reviewer sent it back or mended it. Frames differ in difficulty, so compare with care. Only leads see this."
    >
      {!query.data ? (
        <Pending query={query} />
      ) : query.data.length ? (
        <Work people={query.data} />
      ) : (
        <Nothing>Nobody has submitted a frame yet.</Nothing>
      )}
    </Panel>
  );
}

function Work({ people }: { people: Person[] }) {
  // By id, so that nobody changes colour on overtaking a colleague.
  const ids = people.map(({ id }) => id).sort((a, b) => a - b);
  const color = (person: Person) => colorAt(ids.indexOf(person.id));
  const { rows, unit } = timetable(people);
  return (
    <>
      <BarChart
        {...CHART}
        type="stacked"
        data={rows}
        dataKey="when"
        series={people.map((one) => ({ name: String(one.id), label: one.name, color: color(one) }))}
        maxBarWidth={56}
        valueFormatter={number}
        yAxisLabel={`Submissions per ${unit}`}
        yAxisProps={{ allowDecimals: false }}
      />
      <div className={css.scroll}>
        <Table className={css.figures}>
          <Table.Thead>
            <Table.Tr>
              <Table.Th>Person</Table.Th>
              <Table.Th>Frames</Table.Th>
              <Table.Th>Objects</Table.Th>
              <Table.Th>Active time</Table.Th>
              <Table.Th>Per submission</Table.Th>
              <Table.Th>Per active hour</Table.Th>
              <Table.Th>Rejected</Table.Th>
              <Table.Th>Fixed in review</Table.Th>
            </Table.Tr>
          </Table.Thead>
          <Table.Tbody>
            {people.map((person) => {
              const each = person.seconds_per_submission;
              const times = (n: number) =>
                n ? `${number(n)} (${percent(n / (person.submissions || 1))})` : "0";
              return (
                <Table.Tr key={person.id}>
                  <Table.Td>
                    <Swatch color={color(person)}>{person.name}</Swatch>
                  </Table.Td>
                  <Table.Td>{number(person.frames)}</Table.Td>
                  <Table.Td>{number(person.objects)}</Table.Td>
                  <Table.Td>{each === null ? "–" : duration(person.active_seconds)}</Table.Td>
                  <Table.Td>{seconds(each)}</Table.Td>
                  <Table.Td>{each ? number(Math.round(3600 / each)) : "–"}</Table.Td>
                  <Table.Td>{times(person.rejected)}</Table.Td>
                  <Table.Td>{times(person.fixed)}</Table.Td>
                </Table.Tr>
              );
            })}
          </Table.Tbody>
        </Table>
      </div>
    </>
  );
}
