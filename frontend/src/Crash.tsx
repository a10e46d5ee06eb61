import { Button, Center, Stack, Text, Title } from "@mantine/core";
import { isRouteErrorResponse, useRouteError } from "react-router";

import { Logo } from "./Logo";

/** Shown in place of a page that does not exist or could not be drawn. */
export function Crash() {
  const error = useRouteError();
  const missing = isRouteErrorResponse(error) && error.status === 404;
  return (
    <Center h="100vh">
      <Stack align="center" maw={460} ta="center">
        <Logo size={48} />
        <Title order={2}>{missing ? "There is no such page" : "This page stopped working"}</Title>
        {error instanceof Error && <Text c="dimmed">{error.message}</Text>}
        <Button component="a" href={missing ? "/" : location.href}>
          {missing ? "Go to the projects" : "Reload"}
        </Button>
      </Stack>
    </Center>
  );
}
