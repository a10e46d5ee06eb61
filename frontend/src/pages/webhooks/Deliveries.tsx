import { Badge, Button, Code, Modal, Table, Text } from "@mantine/core";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { api, unwrap, type Schemas } from "../../api/client";
import { useProject } from "../common/queries";
import { Refusal } from "../common/states";
import { count } from "../common/text";
import { useChange } from "../team/parts";
import { aboutWebhooks, deliveriesQuery, WEBHOOK } from "./queries";

type Delivery = Schemas["DeliveryOut"];

const STATE_COLORS = { delivered: "teal", pending: "amber", failed: "red" };
const FEW = 5;
const MOST = 500;

const moment = (seconds: number) =>
  new Date(1000 * seconds).toLocaleString("en", { dateStyle: "medium", timeStyle: "medium" });

function progress({ outcome, attempts, next_attempt_at }: Delivery): string {
  const tries = attempts > 1 && `${count(attempts, "try", "tries")}.`;
  const next = attempts > 0 && next_attempt_at && `Again on ${moment(next_attempt_at)}.`;
  return [outcome, tries, next].filter(Boolean).join(" ");
}

export function Deliveries({ webhookId }: { webhookId: number }) {
  const { project } = useProject();
  const [limit, setLimit] = useState(FEW);
  const [shown, setShown] = useState<Delivery | null>(null);
  const { data, error } = useQuery({
    ...deliveriesQuery(project.id, webhookId, limit),
    placeholderData: keepPreviousData,
  });
  const call = useChange(aboutWebhooks(project.id));
  const resend = ({ id }: Delivery) =>
    api.POST(`${WEBHOOK}/deliveries/{delivery_id}/resend`, {
      params: { path: { project_id: project.id, webhook_id: webhookId, delivery_id: id } },
    });
  if (!data) return <Refusal error={error} />;
  if (!data.items.length) {
    return (
      <Text size="sm" c="dimmed">
        Nothing has been sent in the last 30 days.
      </Text>
    );
  }
  const subtle = { size: "compact-xs", variant: "subtle" };
  return (
    <>
      <Table.ScrollContainer minWidth={640}>
        <Table aria-label="Deliveries" fz="xs">
          <Table.Tbody>
            {data.items.map((delivery) => (
              <Table.Tr key={delivery.id}>
                <Table.Td w={110}>
                  <Badge size="sm" variant="light" color={STATE_COLORS[delivery.state]}>
                    {delivery.state}
                  </Badge>
                </Table.Td>
                <Table.Td w={120}>{delivery.event}</Table.Td>
                <Table.Td w={180}>{moment(delivery.queued_at)}</Table.Td>
                <Table.Td c="dimmed">{progress(delivery)}</Table.Td>
                <Table.Td w={140} ta="right">
                  <Button {...subtle} onClick={() => setShown(delivery)}>
                    View
                  </Button>
                  <Button {...subtle} onClick={() => call.mutate(() => unwrap(resend(delivery)))}>
                    Resend
                  </Button>
                </Table.Td>
              </Table.Tr>
            ))}
          </Table.Tbody>
        </Table>
      </Table.ScrollContainer>
      {data.next_cursor && limit < MOST && (
        <Button {...subtle} onClick={() => setLimit(10 * limit)}>
          Show older ones
        </Button>
      )}
      <Refusal error={call.error} />
      {shown && (
        <Modal opened size="lg" title={<b>{shown.message_id}</b>} onClose={() => setShown(null)}>
          <Code block>{JSON.stringify(shown.payload, null, 2)}</Code>
        </Modal>
      )}
    </>
  );
}
