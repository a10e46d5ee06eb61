import { Button, SegmentedControl } from "@mantine/core";
import type { ReactNode } from "react";
import { Link, useLocation } from "react-router";

import { signInPath, type ApiError } from "../../api/client";
import { diff } from "../model/history";
import type { Conflict } from "../session/state";
import { contentOf, currentDraft } from "../session/wire";
import { useCommands, useEditor, useSession } from "./context";
import css from "./editor.module.css";

interface BannerProps {
  title: string;
  text: string;
  children?: ReactNode;
}

export function Banner({ title, text, children }: BannerProps) {
  return (
    <div className={css.banner} role="alert">
      <p>
        <b>{title}</b> {text}
      </p>
      {children && <div>{children}</div>}
    </div>
  );
}

/** Shows only if the wait is long enough to notice. */
export function BusyBar() {
  const busy = useSession((state) => state.activity !== null);
  return (
    busy && <div className={css.busy} role="progressbar" aria-label="Waiting for the server" />
  );
}

const STORAGE_FULL = "This browser's storage is full, so keep the tab open.";

/** Comments are part of the editor's state, so this is read again whenever they change. */
function useCommentsAtRisk(): boolean {
  const { worklog } = useCommands().session;
  return useEditor(() => worklog.atRisk);
}

/** What the person must know about the frame on screen. */
export function Banners({ children }: { children: ReactNode }) {
  const overtaken = useSession((state) => state.overtaken);
  const frame = useSession((state) => state.task?.frame);
  const conflict = useSession((state) => state.conflict);
  const heldBy = useSession((state) => state.heldBy);
  const { medium, session } = useCommands();
  const missing = useSession(({ picture }) => !picture?.photo && !picture?.scan);
  const problem = useSession(({ picture }) => picture?.problem);
  const untouched = useSession((state) => state.save.status.kind === "untouched");
  const trouble = useSession(
    ({ trouble, save: { status } }) => trouble ?? (status.kind === "failing" ? status.error : null),
  );
  const commentsAtRisk = useCommentsAtRisk();
  if (!frame) return null;
  return (
    <div className={css.banners}>
      {conflict && <ConflictBanner conflict={conflict} />}
      {trouble && trouble.status !== 409 && <TroubleBanner error={trouble} />}
      {commentsAtRisk && (
        <Banner title="Your unsent comments are not stored." text={STORAGE_FULL} />
      )}
      {heldBy && !conflict && (
        <Banner
          title={
            frame.scene && !frame.revision
              ? `${heldBy} is working on this scene.`
              : `${heldBy} has this frame open.`
          }
          text="Whoever submits second chooses between the two versions."
        />
      )}
      {overtaken && !conflict && (
        <Banner
          title="Your verdict was not given: the frame changed while you looked."
          text="This is how it stands now. Your comments are kept."
        />
      )}
      {session.reviewing && !frame.revision && (
        <Banner title="This frame has not been submitted." text="There is nothing to review yet." />
      )}
      {frame.blind && untouched && (
        <Banner
          title="This frame comes without proposals."
          text="A few do, to measure their effect. Draw every object yourself."
        />
      )}
      {missing && (
        <Banner
          title={`The ${medium.noun} cannot be shown.`}
          text={problem ?? "Its file is missing or damaged."}
        />
      )}
      {frame.status === "detecting" && (
        <Banner
          title="The detectors have not finished this frame."
          text={
            untouched
              ? "Their boxes will appear, unless you edit first."
              : "Proposals may be missing."
          }
        />
      )}
      {frame.error && <Banner title="Some proposals may be missing." text={frame.error} />}
      {children}
    </div>
  );
}

function TroubleBanner({ error }: { error: ApiError }) {
  const { session } = useCommands();
  const { pathname, search } = useLocation();
  const activity = useSession((state) => state.activity);
  const commentsAtRisk = useCommentsAtRisk();
  const atRisk = useSession((state) => state.save.atRisk) || commentsAtRisk;
  const kept = atRisk ? STORAGE_FULL : "Your work is kept in this browser.";
  if (error.status === 401) {
    return (
      <Banner title="You are signed out." text={kept}>
        <Button
          component={Link}
          to={signInPath(pathname + search)}
          target={atRisk ? "_blank" : undefined}
          size="xs"
        >
          Sign in
        </Button>
      </Banner>
    );
  }
  if (!error.transient) return <Banner title="The server refused." text={error.message} />;
  if (activity !== "submitting") return <Banner title={error.message} text={kept} />;
  return (
    <Banner
      title={error.message}
      text={`${session.reviewing ? "Your verdict will be sent" : "The frame will be submitted"} as soon as it answers.`}
    >
      <Button size="xs" variant="default" onClick={() => session.giveUp()}>
        Keep editing
      </Button>
    </Banner>
  );
}

function ConflictBanner({ conflict }: { conflict: Conflict }) {
  const { session, store } = useCommands();
  const mine = useEditor((state) => state.items);
  const showingTheirs = useEditor((state) => state.compared !== null);
  const theirs = contentOf(conflict.theirs).items;
  const differing = diff(mine, theirs).length;
  return (
    <Banner
      title={
        currentDraft(conflict.theirs)
          ? "This frame was also edited in another tab."
          : "This frame was submitted while you were editing."
      }
      text={`The versions differ in ${differing} ${differing === 1 ? "object" : "objects"}.`}
    >
      <SegmentedControl
        size="xs"
        value={showingTheirs ? "theirs" : "mine"}
        data={[
          { value: "mine", label: "Show mine" },
          { value: "theirs", label: "Show theirs" },
        ]}
        onChange={(side) => store.setState({ compared: side === "theirs" ? theirs : null })}
      />
      <Button size="xs" variant="default" onClick={() => void session.resolve("theirs")}>
        Take theirs
      </Button>
      <Button size="xs" onClick={() => void session.resolve("mine")}>
        {conflict.submitting ? "Submit mine" : "Keep mine"}
      </Button>
    </Banner>
  );
}
