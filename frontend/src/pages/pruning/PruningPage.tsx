import { Button, Group, Stack, Table, Text } from "@mantine/core";
import { useQuery, useQueryClient } from "@tanstack/react-query";

import { api, type Schemas } from "../../api/client";
import { Panel, Tags } from "../common/parts";
import { finders, useProject, useProjectChange, type Detector } from "../common/queries";
import { Pending, Refusal } from "../common/states";
import { count, number, percent, sum } from "../common/text";
import { useTitle } from "../common/useTitle";
import { PromptCard } from "./PromptCard";
import { perFrame, pruningQuery, signedPercent } from "./queries";

type Pruning = Schemas["Pruning"];

export function PruningPage() {
  const { project } = useProject();
  useTitle("Pruning", project.name);
  const query = useQuery(pruningQuery(project.id));
  if (!query.data) return <Pending query={query} />;
  const archived = finders(project).filter(({ status }) => status === "archived");
  return (
    <Stack>
      {query.data.prompts.map((prompt) => (
        <PromptCard key={prompt.detector_id} prompt={prompt} />
      ))}
      <Contributions pruning={query.data} />
      {archived.length > 0 && (
        <Panel
          title="Out of the bank"
          text="These neither run nor count. A restored model catches up on the frames that it missed."
        >
          {archived.map((detector) => (
            <Archived key={detector.id} detector={detector} />
          ))}
        </Panel>
      )}
    </Stack>
  );
}

function timing({ frames_to_next_estimate: left, detectors }: Pruning): string {
  if (left === null) return "It takes two different detectors to make an estimate.";
  if (left === 0) return "A new estimate is on its way.";
  return `The ${detectors.length ? "next" : "first"} estimate comes after ${count(left, "more frame")}.`;
}

function Contributions({ pruning }: { pruning: Pruning }) {
  const { detectors, tolerance } = pruning;
  const [first] = detectors;
  const sample = first
    ? `The last ${count(first.frames, "checked frame")}, fused again without each detector. `
    : "";
  const rule = `You are prompted once it is shown that pruning adds at most ${percent(tolerance)} to the correction time. Nothing is pruned unless you say so.`;
  return (
    <Panel title="What each detector adds" text={`${sample}${rule} ${timing(pruning)}`}>
      {first && (
        <Table.ScrollContainer minWidth={820}>
          <Table verticalSpacing="sm" style={{ overflowWrap: "anywhere" }}>
            <Table.Thead>
              <Table.Tr>
                <Table.Th>Detector</Table.Th>
                <Table.Th>Correction time without it</Table.Th>
                <Table.Th>Only it found</Table.Th>
                <Table.Th>Most like it</Table.Th>
                <Table.Th>Time a frame</Table.Th>
                <Table.Th>Sole source of</Table.Th>
              </Table.Tr>
            </Table.Thead>
            <Table.Tbody>
              {detectors.map((member) => (
                <MemberRow key={member.detector_id} member={member} />
              ))}
            </Table.Tbody>
          </Table>
        </Table.ScrollContainer>
      )}
    </Panel>
  );
}

function MemberRow({ member }: { member: Pruning["detectors"][number] }) {
  const { effort_change: change, twin, seconds_per_frame, only_it_found } = member;
  const aside = { span: true, size: "xs", c: "dimmed", ml: 8 };
  return (
    <Table.Tr>
      <Table.Th scope="row">{member.detector}</Table.Th>
      <Table.Td>
        {change && signedPercent(change.estimate)}
        <Text {...aside}>
          {change
            ? `${signedPercent(change.low)} to ${signedPercent(change.high)}`
            : "It has not run on enough of these frames"}
        </Text>
      </Table.Td>
      <Table.Td title={only_it_found.map((c) => `${c.label}: ${number(c.only_it)}`).join("\n")}>
        {number(sum(only_it_found.map(({ only_it }) => only_it)))}
        <Text {...aside}>of {number(member.objects)}</Text>
      </Table.Td>
      <Table.Td>
        {twin?.detector ?? "–"}
        {twin && <Text {...aside}>differs on {percent(twin.disagreement, 1)}</Text>}
      </Table.Td>
      <Table.Td>{seconds_per_frame === null ? "–" : perFrame(seconds_per_frame)}</Table.Td>
      <Table.Td>
        {member.sole_source_of.length ? <Tags names={member.sole_source_of} most={4} /> : "–"}
      </Table.Td>
    </Table.Tr>
  );
}

function Archived({ detector }: { detector: Detector }) {
  const { project } = useProject();
  const client = useQueryClient();
  const change = useProjectChange(() => void client.invalidateQueries(pruningQuery(project.id)));
  const restore = () =>
    api.PATCH("/api/projects/{project_id}/detectors/{detector_id}", {
      params: { path: { project_id: project.id, detector_id: detector.id } },
      body: { archived: false },
    });
  return (
    <>
      <Group role="group" aria-label={detector.name} justify="space-between" wrap="nowrap">
        <Text fw={600} truncate>
          {detector.name}
        </Text>
        <Button size="xs" variant="default" flex="none" onClick={() => change.mutate(restore)}>
          Restore
        </Button>
      </Group>
      <Refusal error={change.error} />
    </>
  );
}
