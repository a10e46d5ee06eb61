import { Badge, Button, Group, Modal, Stack, Text, Title } from "@mantine/core";
import type { ReactNode } from "react";

import css from "./common.module.css";
import type { ObjectClass } from "./queries";
import { Refusal } from "./states";
import { number } from "./text";

interface PanelProps {
  title: string;
  text?: ReactNode;
  aside?: ReactNode;
  children?: ReactNode;
}

export function Panel({ title, text, aside, children }: PanelProps) {
  return (
    <Stack component="section" aria-label={title} className={css.panel}>
      <Group justify="space-between" align="start" wrap="nowrap" gap="xl">
        <div>
          <Title order={2} size="h4">
            {title}
          </Title>
          <Text c="dimmed" size="sm" mt={4} maw={780}>
            {text}
          </Text>
        </div>
        {aside && <div className={css.aside}>{aside}</div>}
      </Group>
      {children}
    </Stack>
  );
}

export function Figure({ label, value }: { label: string; value: string }) {
  return (
    <div role="group" aria-label={label} className={css.figure}>
      <b>{value}</b>
      <span>{label}</span>
    </div>
  );
}

export function ClassName({ entry }: { entry: ObjectClass }) {
  return (
    <span className={css.className} title={entry.name}>
      <i style={{ background: entry.color }} />
      <span>{entry.name}</span>
    </span>
  );
}

export function Tags({ names, most = 40 }: { names: string[]; most?: number }) {
  return (
    <Group gap={6}>
      {names.slice(0, most).map((name) => (
        <Badge key={name} variant="default" radius="sm" tt="none" fw={500} fz="xs" maw={240}>
          {name}
        </Badge>
      ))}
      {names.length > most && (
        <Text size="xs" c="dimmed">
          and {number(names.length - most)} more
        </Text>
      )}
    </Group>
  );
}

interface FormDialogProps {
  title: string;
  action?: string;
  color?: string;
  size?: string;
  ready?: boolean;
  request: { error: Error | null; isPending: boolean };
  onSubmit: () => void;
  onClose: () => void;
  children: ReactNode;
}

/** Stays open, with all that was typed, until the server has agreed. */
export function FormDialog(props: FormDialogProps) {
  const { title, action = "Save", color, size, ready = true, request, onClose } = props;
  return (
    <Modal opened title={<b>{title}</b>} size={size} onClose={onClose} closeOnClickOutside={false}>
      <Stack
        component="form"
        className={css.text}
        onSubmit={(event) => {
          event.preventDefault();
          props.onSubmit();
        }}
      >
        {props.children}
        <Refusal error={request.error} />
        <Group justify="end" mt="xs">
          <Button variant="default" onClick={onClose}>
            Cancel
          </Button>
          <Button type="submit" color={color} disabled={!ready} loading={request.isPending}>
            {action}
          </Button>
        </Group>
      </Stack>
    </Modal>
  );
}
