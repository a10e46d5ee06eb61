import { Button, CloseButton, Group, Loader, Progress, Stack, Text } from "@mantine/core";
import { IconAlertTriangle, IconCircleCheck } from "@tabler/icons-react";

import common from "../common/common.module.css";
import { count, number } from "../common/text";
import { NOUNS } from "./pick";
import { settled, type Failure, type UploadState } from "./Upload";
import css from "./upload.module.css";
import { discardUploads, uploadTo, useUploads } from "./uploads";

export function UploadReport({ projectId }: { projectId: number }) {
  const state = useUploads((all) => all[projectId]);
  if (!state) return null;
  const { running, total, failures, obstacle } = state;
  const retryable = failures.filter((failure) => failure.retryable).length;
  return (
    <Stack component="section" aria-label="Upload" className={common.panel} py="sm" gap="xs">
      <Group gap="sm">
        {running ? (
          <Loader size={18} />
        ) : failures.length ? (
          <IconAlertTriangle size={20} color="var(--mantine-color-amber-5)" />
        ) : (
          <IconCircleCheck size={20} color="var(--mantine-color-teal-5)" />
        )}
        <Text size="sm" fw={600} role="status">
          {running ? `Uploading ${number(settled(state))} of ${number(total)}` : outcome(state)}
        </Text>
        <Text size="sm" c={obstacle ? "amber.4" : "dimmed"} flex={1}>
          {obstacle
            ? `${obstacle} The upload will go on by itself.`
            : running && "You can label meanwhile. Keep this tab open."}
        </Text>
        {!running && retryable > 0 && (
          <Button size="xs" onClick={() => uploadTo(projectId)?.retry()}>
            Retry {count(retryable, "file")}
          </Button>
        )}
        {running ? (
          <Button size="xs" variant="default" onClick={() => uploadTo(projectId)?.stop()}>
            Stop
          </Button>
        ) : (
          <CloseButton aria-label="Dismiss" onClick={() => discardUploads([projectId])} />
        )}
      </Group>
      {running && (
        <Progress size={6} aria-label="Uploaded" value={(100 * settled(state)) / total} />
      )}
      {failures.length > 0 && <Failures failures={failures} />}
    </Stack>
  );
}

function outcome({ kind, added, unchanged, videos, failures }: UploadState): string {
  const parts = added || !videos ? [`${count(added, NOUNS[kind])} added`] : [];
  if (videos) parts.push(`${count(videos, "video")} added`);
  if (unchanged) parts.push(`${number(unchanged)} already in the project`);
  if (failures.length) parts.push(`${count(failures.length, "file")} not added`);
  return parts.join(", ");
}

/** Grouped by cause: a data set's folder may hold a label file beside each of its photos. */
function Failures({ failures }: { failures: readonly Failure[] }) {
  const byCause = new Map<string, string[]>();
  for (const { cause, name } of failures) {
    if (!byCause.get(cause)?.push(name)) byCause.set(cause, [name]);
  }
  return (
    <ul aria-label="Files not added" className={css.failures}>
      {[...byCause].map(([cause, names]) => (
        <li key={cause}>
          <div className={css.names}>{names.join("\n")}</div>
          <div className={css.cause}>
            {cause}
            {names.length > 1 && ` (${count(names.length, "file")})`}
          </div>
        </li>
      ))}
    </ul>
  );
}
