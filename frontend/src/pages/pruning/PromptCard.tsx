import { Badge, Button, Group, SimpleGrid, Text } from "@mantine/core";

import { Figure, Panel, Tags } from "../common/parts";
import { finders, isInUse, useProject } from "../common/queries";
import { Refusal } from "../common/states";
import { count, day, duration, number, percent } from "../common/text";
import { perFrame, signedPercent, SNOOZE_DAYS, useAnswer, type Prompt } from "./queries";

const MANY_FRAMES = 100_000;

export function PromptCard({ prompt }: { prompt: Prompt }) {
  const { project } = useProject();
  const answer = useAnswer(project.id, prompt.detector_id);
  const { twin, effort_change, only_it_found, seconds_per_frame, state } = prompt;
  const press = (action: NonNullable<typeof answer.variables>) => ({
    disabled: answer.isPending,
    onClick: () => answer.mutate(action),
  });
  const bank = finders(project).filter(isInUse);
  const withoutTwin = project.fusion.method === "vote" ? "One vote fewer" : "About the same";
  const answered = prompt.snoozed_until ? `Snoozed until ${day(prompt.snoozed_until)}` : state;
  return (
    <Panel
      title={`${prompt.detector} adds next to nothing`}
      text={prompt.reason}
      aside={
        state !== "open" && (
          <Badge variant="light" color="gray">
            {answered}
          </Badge>
        )
      }
    >
      <SimpleGrid cols={{ base: 2, md: 4 }} style={{ overflowWrap: "anywhere" }}>
        <Figure
          label={twin?.exact ? "Its exact twin" : "Most like it"}
          value={twin?.detector ?? "None"}
        />
        <Figure
          label="Correction time without it"
          value={effort_change ? signedPercent(effort_change.estimate) : withoutTwin}
        />
        <Figure
          label={`Frames checked, with ${count(prompt.objects, "object")}`}
          value={number(prompt.frames)}
        />
        <Figure
          label="Compute saved"
          value={
            seconds_per_frame === null
              ? `1 of ${count(bank.length, "detector")}`
              : `${perFrame(seconds_per_frame)} a frame`
          }
        />
      </SimpleGrid>
      {only_it_found.length ? (
        <Group gap="xs" role="group" aria-label="Objects that only it found">
          <Text size="sm">Objects that only it found:</Text>
          <Tags
            names={only_it_found.map(
              ({ label, only_it, objects }) => `${number(only_it)} of ${number(objects)} ${label}`,
            )}
          />
        </Group>
      ) : (
        <Text size="sm">It found no object, of any class, that the others missed.</Text>
      )}
      <Text size="sm" c="dimmed">
        {savings(prompt)} A pruned detector can be restored at any time.
      </Text>
      <Refusal error={answer.error} />
      <Group gap="xs">
        <Button {...press("prune")}>Prune</Button>
        {state === "open" ? (
          <>
            <Button variant="default" {...press("snooze")}>
              Snooze for {SNOOZE_DAYS} days
            </Button>
            <Button variant="default" {...press("dismiss")}>
              Dismiss
            </Button>
          </>
        ) : (
          <Button variant="default" {...press("reopen")}>
            Reopen
          </Button>
        )}
      </Group>
    </Panel>
  );
}

function savings({ seconds_per_frame, compute_share }: Prompt): string {
  if (seconds_per_frame === null) {
    return "Its boxes are pushed, so its running time is not known here. Once it is pruned you can stop running it; pushes that still carry its boxes go through.";
  }
  const total = `${duration(MANY_FRAMES * seconds_per_frame)} for every ${number(MANY_FRAMES)} frames`;
  return `It takes ${percent(compute_share ?? 0)} of the models’ time, or ${total}.`;
}
