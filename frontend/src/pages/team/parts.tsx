import { Alert, Button, Group, Modal, Stack, Table, Text, TextInput } from "@mantine/core";
import { IconCheck, IconCopy } from "@tabler/icons-react";
import { useMutation, useQueryClient, type QueryKey } from "@tanstack/react-query";
import { useRef, useState, type ReactNode } from "react";

import { FormDialog } from "../common/parts";
import css from "./team.module.css";

/** Runs any call, and then reloads the list that it changed. */
export function useChange<Answer = unknown>(queryKey: QueryKey) {
  const client = useQueryClient();
  return useMutation({
    mutationFn: (call: () => Promise<Answer>) => call(),
    onSettled: () => client.invalidateQueries({ queryKey }),
  });
}

/** The last column holds each row's buttons. */
export function List({ columns, children }: { columns: string[]; children: ReactNode }) {
  return (
    <Table.ScrollContainer minWidth={480} type="native">
      <Table highlightOnHover className={css.list}>
        <Table.Thead>
          <Table.Tr>
            {columns.map((column) => (
              <Table.Th key={column}>{column}</Table.Th>
            ))}
            <Table.Th aria-label="Actions" />
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>{children}</Table.Tbody>
      </Table>
    </Table.ScrollContainer>
  );
}

export function RowButton({ children, onClick }: { children: string; onClick: () => void }) {
  return (
    <Button variant="subtle" color="gray" size="compact-sm" onClick={onClick}>
      {children}
    </Button>
  );
}

interface SecretProps {
  title: string;
  label: string;
  secret: string;
  children: ReactNode;
  onClose: () => void;
}

/** A link or token, which the server cannot show a second time. */
export function SecretDialog({ title, label, secret, children, onClose }: SecretProps) {
  const field = useRef<HTMLInputElement>(null);
  const [copied, setCopied] = useState(false);
  const copy = () => {
    field.current?.select();
    // navigator.clipboard is missing on a server that is reached over plain HTTP.
    setCopied(document.execCommand("copy"));
  };
  return (
    <Modal opened title={<b>{title}</b>} size="lg" onClose={onClose} closeOnClickOutside={false}>
      <Stack className={css.text}>
        <Text size="sm">{children} It is shown only now.</Text>
        <Group gap="xs" wrap="nowrap">
          <TextInput
            ref={field}
            aria-label={label}
            flex={1}
            readOnly
            value={secret}
            onFocus={(event) => event.target.select()}
          />
          <Button
            data-autofocus
            leftSection={copied ? <IconCheck size={17} /> : <IconCopy size={17} />}
            onClick={copy}
          >
            {copied ? "Copied" : "Copy"}
          </Button>
        </Group>
        {/^https?:\/\/(localhost|127\.0\.0\.1|\[::1\])[:/]/.test(secret) && (
          <Alert color="amber" py="xs">
            This link works only on the server’s own machine. For others to reach it, the operator
            sets FUSELABEL_PUBLIC_URL.
          </Alert>
        )}
        <Group justify="end">
          <Button variant="default" onClick={onClose}>
            Done
          </Button>
        </Group>
      </Stack>
    </Modal>
  );
}

export interface Question {
  title: string;
  action: string;
  text: string;
  call: () => Promise<unknown>;
}

/** Asks before a change that takes something away. */
export function useConfirmation(queryKey: QueryKey) {
  const [question, ask] = useState<Question | null>(null);
  const change = useChange(queryKey);
  const close = () => {
    ask(null);
    change.reset();
  };
  const dialog = question && (
    <FormDialog
      title={question.title}
      action={question.action}
      color="red"
      request={change}
      onSubmit={() => change.mutate(question.call, { onSuccess: close })}
      onClose={close}
    >
      <Text size="sm">{question.text}</Text>
    </FormDialog>
  );
  return { ask, dialog };
}
