import { Alert, Button, Group, Text } from "@mantine/core";
import { IconScissors } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { Link, useMatch } from "react-router";

import type { Project } from "../common/queries";
import { count } from "../common/text";
import { pruningQuery } from "./queries";

/** For leads only. */
export function PruneBanner({ project }: { project: Project }) {
  const page = `/projects/${project.id}/pruning`;
  const isThere = useMatch(page);
  const { data } = useQuery(pruningQuery(project.id));
  const [first, ...others] = data?.prompts.filter(({ state }) => state === "open") ?? [];
  if (!first || isThere) return null;
  return (
    <Alert role="status" aria-label="Prompt to prune" py="xs" icon={<IconScissors size={18} />}>
      <Group justify="space-between" gap="xs">
        <Text size="sm" flex="1 1 320px" miw={0} style={{ overflowWrap: "anywhere" }}>
          <b>{first.detector} adds next to nothing.</b> {first.reason}
          {others.length > 0 && ` ${count(others.length, "more detector")} can go too.`}
        </Text>
        <Button component={Link} to={page} size="compact-sm" variant="light">
          See the evidence
        </Button>
      </Group>
    </Alert>
  );
}
