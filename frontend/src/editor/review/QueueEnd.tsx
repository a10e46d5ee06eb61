import { Button } from "@mantine/core";
import { useInterval } from "@mantine/hooks";
import { IconChecks, IconPlayerSkipForward } from "@tabler/icons-react";

import type { ReviewQueue } from "../session/ReviewQueue";
import { useCommands } from "../ui/context";
import { LinkButton, Notice } from "../ui/Notice";

const POLL_MS = 5_000;

export function ReviewQueueEnd({ queue }: { queue: ReviewQueue }) {
  const { session } = useCommands();
  useInterval(() => void (document.hidden || session.next()), POLL_MS, { autoInvoke: true });
  const exit = (
    <LinkButton to={`/projects/${session.projectId}/review`}>Go to the review page</LinkButton>
  );
  return queue.hasSkipped ? (
    <Notice
      icon={<IconPlayerSkipForward size={30} />}
      title="The end of the review queue"
      text="The frames that you skipped are still waiting."
    >
      {exit}
      <Button onClick={() => void session.next({ skipped: true })}>Start from the top</Button>
    </Notice>
  ) : (
    <Notice
      icon={<IconChecks size={30} />}
      title="Nothing is left to review"
      text="The next frame that someone submits opens here."
    >
      {exit}
    </Notice>
  );
}
