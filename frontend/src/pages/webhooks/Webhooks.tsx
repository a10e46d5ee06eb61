import { Alert, Button, Code, Group, Stack, Text } from "@mantine/core";
import { IconInfoCircle, IconPlus } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { api, unwrap } from "../../api/client";
import { Panel, Tags } from "../common/parts";
import { useProject } from "../common/queries";
import { Pending, Refusal } from "../common/states";
import css from "../settings/settings.module.css";
import { SecretDialog, useChange, useConfirmation } from "../team/parts";
import { Deliveries } from "./Deliveries";
import { aboutWebhooks, WEBHOOK, webhooksQuery, type Webhook } from "./queries";
import { WebhookForm } from "./WebhookForm";

export function Webhooks() {
  const { project } = useProject();
  const query = useQuery(webhooksQuery(project.id));
  const [adding, setAdding] = useState(false);
  const [secret, setSecret] = useState<string>();
  if (!query.data) return <Pending query={query} />;
  const { items, allowed_addresses: allowed } = query.data;
  const added = (itsSecret?: string) => {
    setAdding(false);
    setSecret(itsSecret);
  };
  return (
    <Panel
      title="Webhooks"
      text="Tell your own services what happens in this project. Each message is signed, and tried again for about a day."
      aside={
        <Button
          leftSection={<IconPlus size={17} />}
          disabled={!allowed.length}
          onClick={() => setAdding(true)}
        >
          Add a webhook
        </Button>
      }
    >
      {!allowed.length && (
        <Alert color="amber" icon={<IconInfoCircle size={18} />} title="No address is allowed yet">
          The server’s operator lists the addresses that it may call in{" "}
          <Code>FUSELABEL_WEBHOOK_ADDRESSES</Code>.
        </Alert>
      )}
      {items.map((webhook) => (
        <WebhookRow key={webhook.id} webhook={webhook} allowed={allowed} />
      ))}
      {adding && <WebhookForm allowed={allowed} onClose={added} />}
      {secret && (
        <SecretDialog
          title="The webhook’s secret"
          label="Secret"
          secret={secret}
          onClose={() => setSecret(undefined)}
        >
          Your service checks each message’s signature with it, through any Standard Webhooks
          library.
        </SecretDialog>
      )}
    </Panel>
  );
}

function WebhookRow({ webhook, allowed }: { webhook: Webhook; allowed: string[] }) {
  const { project } = useProject();
  const [editing, setEditing] = useState(false);
  const call = useChange(aboutWebhooks(project.id));
  const { ask, dialog } = useConfirmation(aboutWebhooks(project.id));
  const params = { path: { project_id: project.id, webhook_id: webhook.id } };
  const test = () => unwrap(api.POST(`${WEBHOOK}/test`, { params }));
  const deletion = {
    title: "Delete the webhook",
    action: "Delete",
    text: `Nothing more is sent to ${webhook.url}, not even the messages that still wait.`,
    call: () => unwrap(api.DELETE(WEBHOOK, { params })),
  };
  const small = { size: "xs", variant: "default" };
  return (
    <Stack role="group" aria-label={webhook.url} className={css.row} gap="xs">
      <Group align="start">
        <Stack gap={6} flex="1 1 320px" miw={0}>
          <Text fw={600} truncate title={webhook.url}>
            {webhook.url}
          </Text>
          <Tags names={webhook.events.length ? webhook.events : ["No events"]} />
        </Stack>
        <Group gap="xs">
          <Button {...small} onClick={() => call.mutate(test)}>
            Send a test
          </Button>
          <Button {...small} onClick={() => setEditing(true)}>
            Edit
          </Button>
          <Button {...small} onClick={() => ask(deletion)}>
            Delete
          </Button>
        </Group>
      </Group>
      <Refusal error={call.error} />
      <Deliveries webhookId={webhook.id} />
      {editing && (
        <WebhookForm webhook={webhook} allowed={allowed} onClose={() => setEditing(false)} />
      )}
      {dialog}
    </Stack>
  );
}
