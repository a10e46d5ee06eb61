import { Button, Group, Stack, Text, Title } from "@mantine/core";
import { IconAlertTriangle } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { Link, Navigate, useLocation } from "react-router";

import { ApiError, signInPath } from "../../api/client";
import css from "./editor.module.css";

interface Props {
  icon: ReactNode;
  title: string;
  text?: string;
  children?: ReactNode;
}

/** Fills the place of the frame when there is none to show. */
export function Notice({ icon, title, text, children }: Props) {
  return (
    <Stack className={css.notice} align="center" justify="center" gap="sm">
      <span className={css.noticeIcon}>{icon}</span>
      <Title order={3}>{title}</Title>
      <Text c="dimmed" maw={440}>
        {text}
      </Text>
      <Group mt="xs">{children}</Group>
    </Stack>
  );
}

export function LinkButton({ to, children }: { to: string; children: ReactNode }) {
  return (
    <Button component={Link} to={to} variant="default">
      {children}
    </Button>
  );
}

export function Failure({ error, exit }: { error: Error; exit: string }) {
  const { pathname, search } = useLocation();
  const status = error instanceof ApiError ? error.status : 0;
  if (status === 401) return <Navigate to={signInPath(pathname + search)} replace />;
  return (
    <Notice
      icon={<IconAlertTriangle size={30} />}
      title="This cannot be opened"
      text={error.message}
    >
      <LinkButton to={exit}>Leave the editor</LinkButton>
      {status !== 404 && <Button onClick={() => location.reload()}>Try again</Button>}
    </Notice>
  );
}
