import { Button, CloseButton, NativeSelect } from "@mantine/core";
import { useWindowEvent } from "@mantine/hooks";
import { useInfiniteQuery, useMutation, useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";

import type { Schemas } from "../../api/client";
import { duration } from "../../pages/common/text";
import { chordOf, COMMANDS } from "../keys";
import { itemLook } from "../model/classes";
import { select } from "../model/store";
import { showPlace, VERDICTS } from "../review/ReviewPanel";
import { editsTo } from "../review/verdicts";
import type { Task } from "../session/wire";
import { Swatch } from "../ui/ClassBar";
import { useCommands, useEditor } from "../ui/context";
import shared from "../ui/editor.module.css";
import panel from "../ui/panel.module.css";
import { changesQuery, restore, revisionsQuery } from "./calls";
import { CHANGE_COLORS, differencesIn, itemsOf } from "./comparison";
import css from "./history.module.css";

type Revision = Schemas["RevisionOut"];

const KINDS: Record<Revision["kind"], string> = {
  submitted: "Submitted",
  fixed: "Fixed",
  restored: "Restored",
  imported: "Imported",
  track_edit: "Track edited",
};
const LISTED_CHANGES = 200;

const when = (seconds: number) =>
  new Date(1000 * seconds).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

/** Takes the side panel's place, and has the stage show how two revisions differ. */
export function HistoryPanel({ task, mayRestore }: { task: Task; mayRestore: boolean }) {
  const { session, store, showOverlay } = useCommands();
  const { frame } = task;
  const [shown, setShown] = useState(frame.revision);
  const [since, setSince] = useState(frame.revision - 1);
  const revisions = useInfiniteQuery(revisionsQuery(frame));
  const changes = useQuery(changesQuery(frame.id, shown, since));
  const restoring = useMutation({
    mutationFn: () => session.changeOnServer((saved, draft) => restore(saved, draft, shown)),
  });
  const unsubmitted = useEditor(({ items }) => editsTo(task, items).length > 0);
  const listed = revisions.data?.pages.flatMap(({ items }) => items) ?? [];
  const error = revisions.error ?? changes.error ?? restoring.error;

  useEffect(() => {
    select(store, []);
    const compared = changes.data ? itemsOf(changes.data) : [];
    store.setState({ compared, frozen: true, tool: "select", hovered: null });
    return () => {
      const { activity, conflict } = session.state.getState();
      store.setState({ compared: null, frozen: Boolean(activity ?? conflict) });
    };
  }, [session, store, changes.data]);
  useWindowEvent("keydown", (event) => {
    const closes = ["Escape", ...COMMANDS.history.keys].includes(chordOf(event));
    if (closes && !event.repeat) showOverlay(null);
  });

  const show = (number: number) => {
    setShown(number);
    setSince(number - 1);
  };
  return (
    <aside className={panel.panel} aria-label="History">
      <div className={panel.listHeader}>
        <h2>History</h2>
        <CloseButton aria-label="Close the history" onClick={() => showOverlay(null)} />
      </div>
      <ol className={css.revisions} aria-label="Revisions">
        {listed.map((revision) => (
          <li key={revision.number} aria-current={revision.number === shown}>
            <Entry revision={revision} onClick={() => show(revision.number)} />
          </li>
        ))}
        {revisions.hasNextPage && (
          <Button size="xs" variant="subtle" onClick={() => void revisions.fetchNextPage()}>
            Show older revisions
          </Button>
        )}
      </ol>
      <section className={css.comparison} aria-label="Comparison">
        <NativeSelect
          size="xs"
          label={`Revision ${shown}, compared with`}
          value={since}
          data={[
            ...listed.flatMap(({ number }) =>
              number === shown ? [] : { value: String(number), label: `revision ${number}` },
            ),
            { value: "0", label: "the proposal" },
          ]}
          onChange={({ target }) => setSince(Number(target.value))}
        />
        {changes.data && <Differences comparison={changes.data} />}
        {error && (
          <p role="alert" className={css.error}>
            {error.message}
          </p>
        )}
        {mayRestore && shown !== frame.revision && (
          <>
            <Button
              size="xs"
              flex="none"
              disabled={unsubmitted}
              loading={restoring.isPending}
              onClick={() => restoring.mutate()}
            >
              Restore revision {shown}
            </Button>
            <p>
              {unsubmitted
                ? "You have edits that are not submitted. Submit them, or start the frame over, first."
                : "It is added as a new revision; none is lost."}
            </p>
          </>
        )}
      </section>
    </aside>
  );
}

function Entry({ revision, onClick }: { revision: Revision; onClick: () => void }) {
  const { number, kind, author, created_at, restored_from, active_seconds, reviews } = revision;
  const facts = [
    when(created_at),
    `${revision.object_count} ${revision.object_count === 1 ? "object" : "objects"}`,
    active_seconds && duration(active_seconds),
  ];
  return (
    <button onClick={onClick}>
      <b>
        {number}. {KINDS[kind]} {restored_from && `from ${restored_from} `}by {author.name}
      </b>
      <small>{facts.filter(Boolean).join(" · ")}</small>
      {reviews.map(({ verdict, reviewer, created_at, comments }, index) => (
        <span key={index} className={css.verdict} data-verdict={verdict} title={when(created_at)}>
          <b>
            {VERDICTS[verdict]} by {reviewer.name}
          </b>
          {comments.map(({ text }, place) => (
            <q key={place}>{text}</q>
          ))}
        </span>
      ))}
    </button>
  );
}

function Differences({ comparison }: { comparison: Schemas["Comparison"] }) {
  const { store } = useCommands();
  const classes = useEditor((state) => state.classes);
  const differences = differencesIn(comparison);
  if (!differences.length) return <p>They hold the same labels.</p>;
  const counts = Object.entries(CHANGE_COLORS).flatMap(([name, color]) => {
    const count = differences.filter(({ kind }) => kind === name).length;
    return count ? { name, color, count } : [];
  });
  return (
    <>
      <div className={css.counts} role="status" aria-label="Differences">
        {counts.map(({ name, color, count }) => (
          <span key={name} style={{ color }}>
            {count} {name}{" "}
          </span>
        ))}
      </div>
      <div className={css.differences}>
        {differences.slice(0, LISTED_CHANGES).map(({ kind, item }) => (
          <button key={item.id} className={panel.option} onClick={() => showPlace(store, item)}>
            <Swatch color={CHANGE_COLORS[kind]} />
            <span className={shared.clipped}>{itemLook(classes, item).name}</span>
            <span className={panel.said}>{item.mark?.text}</span>
          </button>
        ))}
      </div>
    </>
  );
}
