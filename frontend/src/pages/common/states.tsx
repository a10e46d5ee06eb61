import { Alert, Button, Center, Group, Loader, Stack, Text, Title } from "@mantine/core";
import { IconAlertTriangle, type Icon } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { Link } from "react-router";

import { ApiError } from "../../api/client";
import css from "./common.module.css";

interface EmptyProps {
  icon: Icon;
  title: string;
  text: string;
  children?: ReactNode;
}

export function Empty({ icon: Symbol, title, text, children }: EmptyProps) {
  return (
    <Stack align="center" ta="center" gap="xs" py={72}>
      <span className={css.emptyIcon}>
        <Symbol size={28} stroke={1.5} />
      </span>
      <Title order={2} size="h3">
        {title}
      </Title>
      <Text c="dimmed" maw={480}>
        {text}
      </Text>
      <Group mt="sm">{children}</Group>
    </Stack>
  );
}

/** Stands in for a query that has no data: still loading, or failed. */
export function Pending({ query }: { query: { error: Error | null; refetch: () => unknown } }) {
  const { error } = query;
  const status = error instanceof ApiError ? error.status : 0;
  // On 401 the sign-in page is about to open.
  if (!error || status === 401) {
    return (
      <Center py={120} className={css.late}>
        <Loader role="status" aria-label="Loading" />
      </Center>
    );
  }
  return (
    <Empty icon={IconAlertTriangle} title="This cannot be shown" text={error.message}>
      {status === 404 || status === 422 ? (
        <Button component={Link} to="/">
          Go to the projects
        </Button>
      ) : (
        <Button onClick={() => void query.refetch()}>Try again</Button>
      )}
    </Empty>
  );
}

export function Refusal({ error }: { error: Error | null }) {
  if (!error) return null;
  return (
    <Alert color="red" py="xs" icon={<IconAlertTriangle size={18} />}>
      {error.message}
    </Alert>
  );
}
