import { Button, Loader } from "@mantine/core";
import {
  IconChecks,
  IconPhotoPlus,
  IconPlayerPause,
  IconPlayerSkipForward,
  IconUsers,
} from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useEffect, type ReactNode } from "react";

import { ApiError, type Schemas } from "../../api/client";
import { ReviewQueueEnd } from "../review/QueueEnd";
import { ReviewQueue } from "../session/ReviewQueue";
import { useCommands, useSession } from "./context";
import { Failure, LinkButton, Notice } from "./Notice";
import { progressQuery } from "./queries";

const POLL_MS = 1500;

const framesText = (count: number) =>
  `${count.toLocaleString()} ${count === 1 ? "frame" : "frames"}`;

export function NoFrame() {
  const { projectId, frames } = useCommands().session;
  const exhausted = useSession((state) => state.exhausted);
  const trouble = useSession((state) => state.trouble);
  const busy = useSession((state) => state.activity !== null);
  if (trouble && !busy) {
    return <Failure error={trouble} exit={`/projects/${projectId}`} />;
  }
  if (trouble)
    return <Notice icon={<Loader size={28} />} title={trouble.message} text="Trying again…" />;
  if (!exhausted) return <Notice icon={<Loader size={28} />} title="" />;
  return frames instanceof ReviewQueue ? <ReviewQueueEnd queue={frames} /> : <QueueEnd />;
}

function explain({ frames, detection, stalled }: Schemas["Progress"]): [ReactNode, string, string] {
  const { detecting, todo, started, skipped, rejected, total } = frames;
  if (!total)
    return [<IconPhotoPlus size={30} />, "No frames yet", "Add some to the project to start."];
  if (detecting) {
    const waiting = `${framesText(detecting)} to go.`;
    if (detection.paused) {
      const advice = `${waiting} Resume it on the project's page.`;
      return [<IconPlayerPause size={30} />, "Detection is paused", advice];
    }
    if (stalled.includes("models")) {
      const advice = `${waiting} Nothing is running the detectors; if this lasts, see the project's page.`;
      return [<Loader size={28} />, "Waiting for a worker", advice];
    }
    const title = detection.loading.length ? "Loading the detectors" : "The detectors are at work";
    return [
      <Loader size={28} />,
      title,
      `${waiting} The next one opens here as soon as it is ready.`,
    ];
  }
  if (skipped) {
    const text = `${framesText(skipped)} set aside for later.`;
    return [<IconPlayerSkipForward size={30} />, "Only skipped frames are left", text];
  }
  if (todo + started + rejected) {
    const text = `The last ${framesText(todo + started + rejected)}: open elsewhere, or assigned to other people.`;
    return [<IconUsers size={30} />, "Nothing is free at the moment", text];
  }
  return [
    <IconChecks size={30} />,
    "All done",
    `${framesText(total)} labelled and ready to export.`,
  ];
}

function QueueEnd() {
  const { session } = useCommands();
  const { data, error, dataUpdatedAt, isFetchedAfterMount } = useQuery({
    ...progressQuery(session.projectId),
    refetchInterval: POLL_MS,
  });
  const progress = isFetchedAfterMount ? data : undefined;
  const mayBeReady =
    progress && progress.frames.todo + progress.frames.started + progress.frames.rejected > 0;
  useEffect(() => {
    if (mayBeReady) void session.next();
  }, [session, mayBeReady, dataUpdatedAt]);
  if (error instanceof ApiError && !error.transient) return <Failure error={error} exit="/" />;
  if (!progress) return <Notice icon={<Loader size={28} />} title="" />;

  const [icon, title, text] = explain(progress);
  return (
    <Notice icon={icon} title={title} text={text}>
      <LinkButton to={`/projects/${session.projectId}`}>Go to the project</LinkButton>
      {progress.frames.skipped > 0 && (
        <Button onClick={() => void session.next({ skipped: true })}>
          Label the skipped frames
        </Button>
      )}
    </Notice>
  );
}
