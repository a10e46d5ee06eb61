import { useWindowEvent } from "@mantine/hooks";
import { useEffect, useMemo, useState, type MouseEvent } from "react";
import { useStore } from "zustand";

import { HistoryPanel } from "../history/HistoryPanel";
import { handleKey, type Overlay } from "../keys";
import type { Medium, Stage } from "../medium";
import { ReviewPanel } from "../review/ReviewPanel";
import { VerdictDialog } from "../review/VerdictDialog";
import { SceneControl } from "../scene/SceneControl";
import { Timeline } from "../scene/Timeline";
import { TrackDialog } from "../scene/TrackDialog";
import type { Session } from "../session/Session";
import { Banners, BusyBar } from "./Banners";
import { ClassBar } from "./ClassBar";
import { ClassSearch } from "./ClassSearch";
import { EditorContext } from "./context";
import css from "./editor.module.css";
import { Guidelines, GuidelinesBanner, useGuidelinesRead } from "./Guidelines";
import { Help } from "./Help";
import { Inspector } from "./Inspector";
import { NoFrame } from "./NoFrame";
import { CandidateSwitch, ListHeader, ObjectList } from "./ObjectList";
import panel from "./panel.module.css";
import { StageView } from "./StageView";
import { ToolRail } from "./ToolRail";
import { TopBar } from "./TopBar";

/** A click leaves no focus on a button, where Tab and Enter would stop reaching the editor. */
function keepKeysForEditor(event: MouseEvent): void {
  if ((event.target as Element).closest("button, a")) {
    event.preventDefault();
    (document.activeElement as HTMLElement | null)?.blur();
  }
}

function releaseTickBox({ target, detail }: MouseEvent): void {
  const byMouse = detail > 0;
  if (byMouse && target instanceof HTMLInputElement && /checkbox|radio/.test(target.type)) {
    target.blur();
  }
}

interface Props {
  session: Session;
  medium: Medium;
  userId: number;
  projectName: string;
  guidelines: string;
  mayReview: boolean;
}

export function Workspace({ session, medium, userId, projectName, guidelines, mayReview }: Props) {
  const [stage, setStage] = useState<Stage | null>(null);
  const [overlay, showOverlay] = useState<Overlay | null>(null);
  const scene = useMemo(() => new SceneControl(session), [session]);
  useEffect(() => scene.start(), [scene]);
  const watching = useStore(scene.player.state, (state) => state.cursor !== null);
  const context = useMemo(
    () => ({ session, scene, store: session.editor, medium, stage, showOverlay }),
    [session, scene, medium, stage],
  );
  const hasFrame = useStore(session.state, (state) => state.task !== null);
  const [news, markRead] = useGuidelinesRead(userId, session.projectId, guidelines);
  const aboutFrame = overlay === "history" || overlay === "verdict";
  const task = useStore(session.state, (state) => (aboutFrame ? state.task : null));
  const inHistory = overlay === "history";
  useEffect(() => {
    if (!aboutFrame) return;
    return session.state.subscribe(({ task, conflict }, before) => {
      if (task !== before.task || conflict) showOverlay(null);
    });
  }, [session, aboutFrame]);

  useWindowEvent("keydown", (event) => {
    const leavesForButtons = !hasFrame && event.key === "Tab";
    if (!overlay && !scene.state.getState().dialog && !leavesForButtons) handleKey(event, context);
  });

  return (
    <EditorContext value={context}>
      <div className={css.editor} onMouseDown={keepKeysForEditor} onClick={releaseTickBox}>
        <TopBar projectName={projectName} inHistory={inHistory} mayReview={mayReview} />
        {hasFrame ? (
          <div className={css.body}>
            <ToolRail />
            <main className={css.centre}>
              <div className={css.stageArea}>
                <StageView onStage={setStage} />
                <BusyBar />
                <Banners>{news && <GuidelinesBanner news={news} />}</Banners>
              </div>
              <div className={css.belowStage} inert={inHistory}>
                <Timeline />
                <ClassBar />
              </div>
            </main>
            {inHistory && task ? (
              <HistoryPanel task={task} mayRestore={mayReview} />
            ) : (
              <aside className={panel.panel} inert={watching}>
                <ReviewPanel />
                <ListHeader />
                <ObjectList />
                <CandidateSwitch />
                <Inspector />
              </aside>
            )}
          </div>
        ) : (
          <NoFrame />
        )}
      </div>
      {overlay === "help" && <Help />}
      {overlay === "classes" && <ClassSearch />}
      {overlay === "guidelines" && <Guidelines text={guidelines} onRead={markRead} />}
      {overlay === "verdict" && task && <VerdictDialog task={task} />}
      <TrackDialog />
    </EditorContext>
  );
}
