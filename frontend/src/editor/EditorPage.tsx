import { Loader } from "@mantine/core";
import { useInterval, useWindowEvent } from "@mantine/hooks";
import { useQuery, useQueryClient } from "@tanstack/react-query";
import { useEffect, useMemo, useState } from "react";
import { useMatch, useParams } from "react-router";

import type { Schemas } from "../api/client";
import type { Medium } from "./medium";
import { setClasses } from "./model/store";
import { actAs, server } from "./session/server";
import { Session } from "./session/Session";
import css from "./ui/editor.module.css";
import { Failure, Notice } from "./ui/Notice";
import { mediumQuery, progressQuery, projectQuery, userQuery } from "./ui/queries";
import { useAddress } from "./ui/useAddress";
import { useKeptDigits } from "./ui/useKeptDigits";
import { Workspace } from "./ui/Workspace";

type Project = Schemas["ProjectOut"];

const HEARTBEAT_MS = 60_000;
const CATCH_UP_MS = 2_000;
/** Until so many frames are submitted, no frame is fused before the last correction is in. */
const FIRST_LESSONS = 100;
const SIGNS_OF_WORK = ["pointermove", "pointerdown", "keydown", "wheel"];
const DETECTOR_COLORS = ["#5ee6ff", "#ff8ad8", "#c6f36b", "#c3beff", "#ffa98a", "#f3f4f8"];

export function EditorPage() {
  const projectId = Number(useParams().projectId);
  const reviewing = useMatch("/projects/:projectId/reviewing/*") !== null;
  const user = useQuery(userQuery);
  const project = useQuery(projectQuery(projectId));
  const medium = useQuery(mediumQuery(project.data?.kind));
  if (user.data && project.data && medium.data) {
    return (
      <Editor
        key={`${projectId} ${reviewing}`}
        reviewing={reviewing}
        userId={user.data.id}
        project={project.data}
        medium={medium.data}
      />
    );
  }
  const error = user.error ?? project.error ?? medium.error;
  return (
    <div className={css.editor}>
      {error ? <Failure error={error} exit="/" /> : <Notice icon={<Loader size={28} />} title="" />}
    </div>
  );
}

interface Props {
  reviewing: boolean;
  userId: number;
  project: Project;
  medium: Medium;
}

function Editor({ reviewing, userId, project, medium }: Props) {
  const [session] = useState(() => {
    const annotator = Number(new URLSearchParams(location.search).get("annotator")) || undefined;
    const review = reviewing ? { annotator } : undefined;
    const job = { userId, projectId: project.id, kind: project.kind, review };
    return new Session(job, server, localStorage);
  });
  useEffect(() => {
    actAs(userId);
    return session.start();
  }, [session, userId]);
  useWorklog(session);
  const { data: learnsFast = true } = useQuery({
    ...progressQuery(project.id),
    select: ({ frames }) => frames.done < FIRST_LESSONS,
  });
  useEffect(() => session.setLearnsFast(learnsFast), [session, learnsFast]);
  useKeptDigits(session.editor, userId, project.id);
  useProject(session, project);
  useAddress(session, project.name);

  // A tab left in the background lets its frame go back to the queue.
  const renewLease = () => void (document.hidden || session.renewLease());
  useInterval(renewLease, HEARTBEAT_MS, { autoInvoke: true });
  useInterval(() => void (document.hidden || session.catchUp()), CATCH_UP_MS, { autoInvoke: true });
  useWindowEvent("focus", renewLease);
  useWindowEvent("online", () => void session.flush());
  useWindowEvent("blur", () => void session.flush());
  useWindowEvent("beforeunload", (event) => {
    if (session.state.getState().save.atRisk || session.worklog.atRisk) event.preventDefault();
  });

  // Every new frame changes the address, which must not redraw the whole page.
  const { name, guidelines, role } = project;
  return useMemo(
    () => (
      <Workspace
        session={session}
        medium={medium}
        userId={userId}
        projectName={name}
        guidelines={guidelines}
        mayReview={role !== "annotator"}
      />
    ),
    [session, medium, userId, name, guidelines, role],
  );
}

function useWorklog(session: Session): void {
  useEffect(() => {
    const listening = new AbortController();
    const options = { signal: listening.signal, capture: true, passive: true };
    const touch = () => void (document.hidden || session.worklog.touch());
    const rest = () => session.rest();
    for (const name of [...SIGNS_OF_WORK, "focus"]) addEventListener(name, touch, options);
    addEventListener("visibilitychange", () => (document.hidden ? rest() : touch()), options);
    addEventListener("pagehide", rest, options);
    touch();
    return () => listening.abort();
  }, [session]);
}

/** Keeps the editor's classes and detectors in step with the project's. */
function useProject({ editor }: Session, { id, classes, detectors }: Project): void {
  useEffect(() => setClasses(editor, classes), [editor, classes]);
  useEffect(() => {
    // Those that draw boxes get the first colours, which are the easiest to tell apart.
    const idle = ({ kind, status }: Project["detectors"][number]) =>
      Number(kind === "classifier" || status !== "active");
    const inOrder = detectors.toSorted((a, b) => idle(a) - idle(b));
    const looks = inOrder.map(({ id, name }, index) => {
      const color = DETECTOR_COLORS[index % DETECTOR_COLORS.length] ?? "#fff";
      return [id, { name, color }] as const;
    });
    editor.setState({ detectors: new Map(looks) });
  }, [editor, detectors]);

  const queries = useQueryClient();
  useEffect(
    () =>
      editor.subscribe((state, before) => {
        if (state.evidence === before.evidence) return;
        const known = [...state.evidence.values()].every(
          ({ proposed: { classId }, sources }) =>
            (classId === null || state.classes.has(classId)) &&
            sources.every(({ detectorId }) => state.detectors.has(detectorId)),
        );
        if (!known || !state.classes.size) void queries.invalidateQueries(projectQuery(id));
      }),
    [editor, queries, id],
  );
}
