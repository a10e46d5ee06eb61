import { Alert, Button, Group, Text, Textarea } from "@mantine/core";
import { useSessionStorage } from "@mantine/hooks";

import { api } from "../../api/client";
import { Panel } from "../common/parts";
import { about, useProject, useProjectChange } from "../common/queries";
import { Refusal } from "../common/states";
import { number } from "../common/text";

const MAX_LENGTH = 20_000;

export function Guidelines() {
  const { project } = useProject();
  // Unsaved text outlives a look at another page, a reload and signing in again.
  const [typed, setTyped] = useSessionStorage<{ text: string; base: string } | null>({
    key: `guidelines of ${project.id}`,
    defaultValue: null,
    getInitialValueInEffect: false,
  });
  const save = useProjectChange(() => setTyped(null));
  const guidelines = typed?.text ?? project.guidelines;
  const base = typed?.base ?? project.guidelines;
  const edited = guidelines !== project.guidelines;
  const excess = [...guidelines].length - MAX_LENGTH;
  const request = { ...about(project.id), body: { guidelines } };
  return (
    <Panel
      title="Guidelines"
      text="How this project wants things labelled. The editor shows them to everyone, as plain text."
    >
      <Textarea
        aria-label="Text of the guidelines"
        placeholder="Box the whole car, mirrors included. A person on a bicycle is one cyclist."
        autosize
        minRows={12}
        maxRows={28}
        readOnly={save.isPending}
        error={excess > 0 && `This is ${number(excess)} over the ${number(MAX_LENGTH)} characters.`}
        value={guidelines}
        onChange={(event) => setTyped({ text: event.target.value, base })}
      />
      {edited && base !== project.guidelines && (
        <Alert color="amber" py="xs">
          Someone else has changed the guidelines since you began. Saving replaces their text.
        </Alert>
      )}
      <Refusal error={save.error} />
      <Group justify="end">
        <Text size="sm" c="dimmed" role="status">
          {edited ? "Not saved yet" : save.isSuccess && "Saved"}
        </Text>
        <Button variant="default" disabled={!edited} onClick={() => setTyped(null)}>
          Discard
        </Button>
        <Button
          disabled={!edited || excess > 0}
          loading={save.isPending}
          onClick={() => save.mutate(() => api.PATCH("/api/projects/{project_id}", request))}
        >
          Save
        </Button>
      </Group>
    </Panel>
  );
}
