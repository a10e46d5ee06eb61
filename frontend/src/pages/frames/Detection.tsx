import {
  Anchor,
  Button,
  Group,
  Loader,
  Popover,
  Progress,
  Stack,
  Table,
  Text,
  Tooltip,
} from "@mantine/core";
import { IconCpu, IconPlayerPause, IconRadar2 } from "@tabler/icons-react";
import { Link } from "react-router";

import type { Schemas } from "../../api/client";
import common from "../common/common.module.css";
import { finders, useProject } from "../common/queries";
import { useRole } from "../common/roles";
import { count, duration } from "../common/text";
import { useDetectionControl } from "./useDetectionControl";

const rate = (perSecond: number) =>
  `${perSecond.toLocaleString("en", { maximumSignificantDigits: 2 })} frames/s`;

export function Detection() {
  const { project, progress } = useProject();
  const { loading, queued, paused, frames_per_second, seconds_left } = progress.detection;
  const control = useDetectionControl();
  const { leads } = useRole();
  const { total, detecting } = progress.frames;
  const active = finders(project).filter(({ status }) => status === "active");
  const unavailable = project.detectors.filter(({ status }) => status === "unavailable");
  const waiting = progress.stalled.includes("models");
  const busy = !paused && !waiting && (queued > 0 || loading.length > 0);

  const [headline, ...details]: string[] = paused
    ? ["Detection is paused"]
    : waiting
      ? ["Waiting for a worker"]
      : loading.length
        ? [`Loading ${count(loading.length, "model")}`, loading.join(", ")]
        : queued
          ? ["Detecting"]
          : ["Detection is idle", active.map(({ name }) => name).join(", ")];
  if (queued) details.push(`${count(queued, "frame")} queued`);
  else if (detecting && !loading.length) {
    details.push(`${count(detecting, "frame")} will be detected when picked or reached`);
  }
  if (frames_per_second) details.push(rate(frames_per_second));
  if (seconds_left) details.push(`about ${duration(seconds_left)} left`);

  return (
    <Stack component="section" aria-label="Detection" className={common.panel} py="sm" gap="xs">
      <Group gap="sm">
        {busy ? (
          <Loader size={18} color="cyan" />
        ) : paused ? (
          <IconPlayerPause size={20} color="var(--mantine-color-amber-5)" />
        ) : (
          <IconRadar2 size={20} color="var(--mantine-color-dimmed)" />
        )}
        <Text size="sm" fw={600} role="status">
          {headline}
        </Text>
        <Text size="sm" c="dimmed" flex="1 1 200px">
          {details.join(" · ")}
        </Text>
        {leads && (
          <>
            <Workers workers={progress.workers} />
            {paused && <Button {...control("resume")}>Resume</Button>}
            {!paused && queued > 0 && <Button {...control("pause")}>Pause</Button>}
            {queued > 0 ? (
              <Tooltip label="Empties the queue. Its frames can be labelled without proposals.">
                <Button {...control("cancel")}>Cancel</Button>
              </Tooltip>
            ) : (
              total > 0 &&
              active.some(({ spec }) => spec) && (
                <Tooltip label="Queues the frames that were cancelled or failed, if there are any.">
                  <Button {...control("retry")}>Detect what is left</Button>
                </Tooltip>
              )
            )}
          </>
        )}
      </Group>
      {queued > 0 && (
        <Progress
          size={6}
          color={busy ? "cyan" : "dark.3"}
          aria-label="Detected"
          transitionDuration={600}
          value={(100 * Math.max(total - queued, 0)) / total}
        />
      )}
      {leads && active.length > 0 && unavailable.length > 0 && (
        <Text component="details" size="xs" c="dimmed">
          <summary style={{ cursor: "pointer" }}>
            Carrying on without {unavailable.map(({ name }) => name).join(", ")}, which could not be
            loaded
          </summary>
          <Stack gap={4} mt={6} pl="sm" align="start">
            {unavailable.map(({ id, name, error }) => (
              <div key={id}>
                <b>{name}</b>: {error}
              </div>
            ))}
            <Anchor component={Link} to="settings/detectors" inherit>
              Manage detectors
            </Anchor>
          </Stack>
        </Text>
      )}
    </Stack>
  );
}

function Workers({ workers }: { workers: Schemas["WorkerOut"][] }) {
  return (
    <Popover position="bottom-end" shadow="lg" disabled={!workers.length}>
      <Popover.Target>
        <Button size="xs" variant="subtle" color="gray" leftSection={<IconCpu size={16} />}>
          {count(workers.filter(({ queue }) => queue === "models").length, "model worker")}
        </Button>
      </Popover.Target>
      <Popover.Dropdown p="xs">
        <Table
          fz="xs"
          data={{
            head: ["Worker", "Runs", "Device", "State", "Rate"],
            body: workers.map(({ name, queue, device, busy, frames_per_second }) => [
              name,
              queue,
              device,
              busy ? "busy" : "idle",
              frames_per_second ? rate(frames_per_second) : "–",
            ]),
          }}
        />
      </Popover.Dropdown>
    </Popover>
  );
}
