import { Button, Progress } from "@mantine/core";
import {
  IconAlertTriangle,
  IconChevronLeft,
  IconChevronRight,
  IconCloudCheck,
  IconCloudOff,
  IconCloudUp,
  type Icon,
} from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useMemo, type MouseEvent } from "react";
import { Link } from "react-router";

import { Logo } from "../../Logo";
import { COMMANDS, type Command } from "../keys";
import { sameItems } from "../model/item";
import { editsTo } from "../review/verdicts";
import type { SessionState } from "../session/state";
import { itemFromWire, type Task } from "../session/wire";
import { CommandButton, Hint } from "./CommandButton";
import { useCommands, useEditor, usePlayer, useSession } from "./context";
import css from "./editor.module.css";
import { Keys } from "./Keys";
import { progressQuery } from "./queries";
import { useAfterFrameChange } from "./useAfterFrameChange";

interface Props {
  projectName: string;
  inHistory: boolean;
  mayReview: boolean;
}

export function TopBar({ projectName, inHistory, mayReview }: Props) {
  const { projectId, reviewing } = useCommands().session;
  return (
    <header className={css.topBar}>
      <Link to="/" aria-label="All projects" className={css.home}>
        <Logo />
      </Link>
      <Link to={`/projects/${projectId}${reviewing ? "/review" : ""}`} className={css.project}>
        {reviewing && <b>Review · </b>}
        {projectName}
      </Link>
      <FrameName />
      {mayReview && !reviewing && <ReviewLink />}
      <span className={css.spacer} />
      <SaveIndicator />
      <ProjectProgress />
      <FrameActions inHistory={inHistory} />
    </header>
  );
}

function FrameName() {
  const { commands } = useCommands().medium.keymap;
  const frame = useSession((state) => state.task?.frame);
  const first = useSession((state) => (state.task?.frame.previous_id ?? null) === null);
  const last = useSession((state) => (state.task?.frame.next_id ?? null) === null);
  const played = usePlayer((state) => state.shown?.name);
  if (!frame) return null;
  return (
    <>
      <CommandButton command={commands.previousFrame} icon={IconChevronLeft} disabled={first} />
      <CommandButton command={commands.nextFrame} icon={IconChevronRight} disabled={last} />
      <h1 className={css.frameName} title={frame.name}>
        {played ?? frame.name}
      </h1>
      {!played && frame.revision > 0 && <SubmittedBadge frame={frame} />}
      {!played && frame.status === "skipped" && <span className={css.badge}>Skipped</span>}
    </>
  );
}

function ReviewLink() {
  const frame = useSession((state) => state.task?.frame);
  if (!frame?.revision) return null;
  const to = `/projects/${frame.project_id}/reviewing/${frame.id}`;
  return (
    <Button component={Link} to={to} size="compact-xs" variant="subtle" ml={6} flex="none">
      Review it
    </Button>
  );
}

/** Exports hold the submitted labels, so a draft on top of them must not pass for done. */
function SubmittedBadge({ frame }: { frame: Task["frame"] }) {
  const objects = useSession((state) => state.task?.objects);
  const submitted = useMemo(() => objects?.map(itemFromWire) ?? [], [objects]);
  const items = useEditor((state) => state.items);
  const same = sameItems(items, submitted);
  const rejected = frame.status === "rejected";
  const standing = rejected ? "Rejected" : frame.approved ? "Approved" : "Submitted";
  return (
    <span className={css.badge} data-good={same && !rejected}>
      {same ? standing : "Changes not submitted"}
    </span>
  );
}

const SAVE_LOOKS = {
  untouched: ["No changes", IconCloudCheck, "plain"],
  saving: ["Saving…", IconCloudUp, "plain"],
  saved: ["Draft saved", IconCloudCheck, "good"],
  local: ["Saved in this browser only", IconCloudOff, "warning"],
  lost: ["Not saved: keep this tab open", IconAlertTriangle, "bad"],
  conflict: ["Two versions", IconAlertTriangle, "warning"],
} satisfies Record<string, [string, Icon, string]>;

function saveLook({ task, save, conflict, trouble }: SessionState): keyof typeof SAVE_LOOKS | null {
  if (!task) return null;
  if (conflict) return "conflict";
  const { kind } = save.status;
  if (kind === "failing" || (kind === "saving" && trouble)) return save.atRisk ? "lost" : "local";
  return kind;
}

function SaveIndicator() {
  const look = useSession(saveLook);
  if (!look) return null;
  const [text, Symbol, tone] = SAVE_LOOKS[look];
  return (
    <span className={css.saveState} role="status" aria-label="Saved state" data-tone={tone}>
      <Symbol size={17} stroke={1.75} />
      {text}
    </span>
  );
}

function ProjectProgress() {
  const { session } = useCommands();
  const { data, refetch } = useQuery(progressQuery(session.projectId));
  const frames = data?.frames;
  useAfterFrameChange(session, () => void refetch());
  if (!frames?.total) return null;
  const [count, total, word] = session.reviewing
    ? [frames.approved, frames.done, "approved"]
    : [frames.done, frames.total, "done"];
  return (
    <div className={css.progress}>
      <span>
        <b>{count.toLocaleString()}</b> of {total.toLocaleString()} {word}
        {frames.detecting > 0 && ` · ${frames.detecting.toLocaleString()} detecting`}
      </span>
      <Progress size={4} value={(100 * count) / (total || 1)} aria-label={`Frames ${word}`} />
    </div>
  );
}

function FrameActions({ inHistory }: { inHistory: boolean }) {
  const context = useCommands();
  // The next frame is there in time for the second half of a double click.
  const once = (command: Command) => (event: MouseEvent) =>
    event.detail < 2 && command.run(context, 0);
  const canGoBack = useSession((state) => state.trail.length > 0);
  const watching = usePlayer((state) => state.cursor !== null);
  const blocked =
    useSession((state) => !state.task || state.conflict !== null) || watching || inHistory;
  const { reviewing } = context.session;
  const task = useSession((state) => (reviewing ? state.task : null));
  const fixing = useEditor(({ items }) => task !== null && editsTo(task, items).length > 0);
  return (
    <div className={css.actions}>
      <Hint command={COMMANDS.back}>
        <Button size="xs" variant="default" disabled={!canGoBack} onClick={once(COMMANDS.back)}>
          Back
        </Button>
      </Hint>
      <Hint command={COMMANDS.skip}>
        <Button size="xs" variant="default" disabled={blocked} onClick={once(COMMANDS.skip)}>
          Skip
        </Button>
      </Hint>
      {reviewing && (
        <Button
          size="xs"
          color="red.8"
          disabled={blocked || !task?.review}
          rightSection={<Keys chord="Shift+R" />}
          onClick={once(COMMANDS.reject)}
        >
          Reject
        </Button>
      )}
      <Button
        size="xs"
        disabled={blocked || (reviewing && !task?.review?.may_approve)}
        rightSection={<Keys chord="Ctrl+Enter" />}
        onClick={once(COMMANDS.submit)}
      >
        {!reviewing ? "Submit" : fixing ? "Fix and accept" : "Accept"}
      </Button>
    </div>
  );
}
