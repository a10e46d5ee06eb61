import { Checkbox, Stack, TextInput } from "@mantine/core";
import { useState } from "react";

import { api, unwrap } from "../../api/client";
import { FormDialog } from "../common/parts";
import { about, useProject } from "../common/queries";
import { useChange } from "../team/parts";
import { aboutWebhooks, EVENTS, WEBHOOK, type EventName, type Webhook } from "./queries";

const EVENT_NAMES = Object.keys(EVENTS) as EventName[];

interface WebhookFormProps {
  /** Left out for a new one. */
  webhook?: Webhook;
  allowed: string[];
  onClose: (secret?: string) => void;
}

export function WebhookForm({ webhook, allowed, onClose }: WebhookFormProps) {
  const { project } = useProject();
  const [url, setUrl] = useState(webhook?.url ?? "");
  const [events, setEvents] = useState(webhook?.events ?? EVENT_NAMES);
  const save = useChange<Webhook & { secret?: string }>(aboutWebhooks(project.id));
  const send = () =>
    webhook
      ? api.PATCH(WEBHOOK, {
          params: { path: { project_id: project.id, webhook_id: webhook.id } },
          body: { events, url: url === webhook.url ? undefined : url },
        })
      : api.POST("/api/projects/{project_id}/webhooks", {
          ...about(project.id),
          body: { url, events },
        });
  return (
    <FormDialog
      title={webhook ? "Edit the webhook" : "Add a webhook"}
      action={webhook ? "Save" : "Add"}
      size="lg"
      ready={url.trim() !== ""}
      request={save}
      onSubmit={() =>
        save.mutate(() => unwrap(send()), { onSuccess: ({ secret }) => onClose(secret) })
      }
      onClose={() => onClose()}
    >
      <TextInput
        label="Address"
        description={allowed.length > 0 && `At or under ${allowed.join(" or ")}`}
        placeholder={allowed[0]}
        data-autofocus
        spellCheck={false}
        value={url}
        onChange={(event) => setUrl(event.target.value)}
      />
      <Checkbox.Group label="Events" value={events} onChange={setEvents}>
        <Stack gap="xs" mt="xs">
          {EVENT_NAMES.map((name) => (
            <Checkbox key={name} value={name} label={name} description={EVENTS[name]} />
          ))}
        </Stack>
      </Checkbox.Group>
    </FormDialog>
  );
}
