import { Button, Loader } from "@mantine/core";
import { IconChecks, IconPhotoPlus, IconPlayerSkipForward, IconUsers } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useEffect } from "react";

import { useCommands, useSession } from "./context";
import { Failure, LinkButton, Notice } from "./Notice";
import { progressQuery } from "./queries";

const POLL_MS = 1500;

const framesText = (count: number) =>
  `${count.toLocaleString()} ${count === 1 ? "frame" : "frames"}`;

export function NoFrame() {
  const { projectId } = useCommands().session;
  const exhausted = useSession((state) => state.exhausted);
  const trouble = useSession((state) => state.trouble);
  const busy = useSession((state) => state.activity !== null);
  if (trouble && !busy) {
    return <Failure error={trouble} exit={`/projects/${projectId}`} />;
  }
  if (trouble)
    return <Notice icon={<Loader size={28} />} title={trouble.message} text="Trying again…" />;
  return exhausted ? <QueueEnd /> : <Notice icon={<Loader size={28} />} title="" />;
}

function QueueEnd() {
  const { session } = useCommands();
  const { data, dataUpdatedAt, isFetchedAfterMount } = useQuery({
    ...progressQuery(session.projectId),
    refetchInterval: POLL_MS,
  });
  const frames = isFetchedAfterMount ? data : undefined;
  const mayBeReady = frames && frames.detecting + frames.todo + frames.started > 0;
  useEffect(() => {
    if (mayBeReady) void session.next();
  }, [session, mayBeReady, dataUpdatedAt]);
  if (!frames) return <Notice icon={<Loader size={28} />} title="" />;

  const { detecting, todo, started, skipped, total } = frames;
  const [icon, title, text] = !total
    ? [<IconPhotoPlus size={30} />, "No frames yet", "Add photos to the project to start."]
    : detecting
      ? [
          <Loader size={28} />,
          "The detectors are at work",
          `${framesText(detecting)} to go. The next one opens here as soon as it is ready.`,
        ]
      : skipped
        ? [
            <IconPlayerSkipForward size={30} />,
            "Only skipped frames are left",
            `${framesText(skipped)} set aside for later.`,
          ]
        : todo + started
          ? [
              <IconUsers size={30} />,
              "Nothing is free at the moment",
              `Other people are working on the last ${framesText(todo + started)}.`,
            ]
          : [
              <IconChecks size={30} />,
              "All done",
              `${framesText(total)} labelled and ready to export.`,
            ];
  return (
    <Notice icon={icon} title={title} text={text}>
      <LinkButton to={`/projects/${session.projectId}`}>Go to the project</LinkButton>
      {skipped > 0 && (
        <Button onClick={() => void session.next({ skipped: true })}>
          Label the skipped frames
        </Button>
      )}
    </Notice>
  );
}
