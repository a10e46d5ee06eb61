import { Alert, Anchor, Button, Code, Group } from "@mantine/core";
import { IconAlertTriangle } from "@tabler/icons-react";
import { useEffect, useState, type ReactNode } from "react";
import { Link } from "react-router";

import { finders, isInUse, useProject } from "../common/queries";
import { count } from "../common/text";
import { NO_FILTERS, useFilters } from "./filters";
import { useDetectionControl } from "./useDetectionControl";

// Workers that start with the server take a while to report.
const START_UP_MS = 10_000;

const WORK = { models: "detection", fusion: "fusion" };

/** What keeps the background work from finishing. Usually there is nothing. */
export function Troubles() {
  const { project, progress } = useProject();
  const { failed, paused } = progress.detection;
  const [, filter] = useFilters();
  const control = useDetectionControl();
  const stalled = progress.stalled.filter((queue) => queue !== "models" || !paused);
  const unavailable = finders(project).filter(({ status }) => status === "unavailable");
  const noneWorks = !finders(project).some(isInUse);
  return (
    <>
      {stalled.length > 0 && (
        <Delayed>
          <Trouble
            title={`No worker is alive for ${stalled.map((queue) => WORK[queue]).join(" or ")}`}
          >
            Start one with <Code>fuselabel worker</Code>, or restart <Code>fuselabel up</Code>
            {stalled.includes("models") && " with detectors"}. The work is kept and will resume by
            itself.
          </Trouble>
        </Delayed>
      )}
      {noneWorks && unavailable.length > 0 && (
        <Trouble title="No detector could be loaded">
          {unavailable.map(({ id, name, error }) => (
            <div key={id}>
              <b>{name}</b>: {error}
            </div>
          ))}
          Frames can still be labelled by hand.{" "}
          <Anchor component={Link} to="settings/detectors" inherit>
            Manage detectors
          </Anchor>
        </Trouble>
      )}
      {failed > 0 && (
        <Trouble title={`Detection failed on ${count(failed, "frame")}`}>
          <Group gap="sm">
            They can be labelled, but some proposals may be missing.
            <Button
              size="xs"
              variant="default"
              ml="auto"
              onClick={() => filter({ ...NO_FILTERS, failed: true })}
            >
              Show the errors
            </Button>
            <Button {...control("retry")}>Retry</Button>
          </Group>
        </Trouble>
      )}
      {progress.errors.length > 0 && (
        <Trouble title="Background work failed">
          <Group justify="space-between" wrap="nowrap">
            {progress.errors.join(" · ")}
            <Button {...control("retry")} flex="none">
              Retry
            </Button>
          </Group>
        </Trouble>
      )}
    </>
  );
}

function Trouble({ title, children }: { title: string; children: ReactNode }) {
  return (
    <Alert color="amber" py="sm" title={title} icon={<IconAlertTriangle size={18} />}>
      {children}
    </Alert>
  );
}

function Delayed({ children }: { children: ReactNode }) {
  const [due, setDue] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setDue(true), START_UP_MS);
    return () => clearTimeout(timer);
  }, []);
  return due && children;
}
