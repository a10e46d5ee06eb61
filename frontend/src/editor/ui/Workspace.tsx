import { useWindowEvent } from "@mantine/hooks";
import { useEffect, useMemo, useState, type MouseEvent } from "react";
import { useStore } from "zustand";

import { handleKey, type Overlay } from "../keys";
import type { Medium, Stage } from "../medium";
import { SceneControl } from "../scene/SceneControl";
import { Timeline } from "../scene/Timeline";
import { TrackDialog } from "../scene/TrackDialog";
import type { Session } from "../session/Session";
import { Banners, BusyBar } from "./Banners";
import { ClassBar } from "./ClassBar";
import { ClassSearch } from "./ClassSearch";
import { EditorContext } from "./context";
import css from "./editor.module.css";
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
  projectName: string;
}

export function Workspace({ session, medium, projectName }: Props) {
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

  useWindowEvent("keydown", (event) => {
    const leavesForButtons = !hasFrame && event.key === "Tab";
    if (!overlay && !scene.state.getState().dialog && !leavesForButtons) handleKey(event, context);
  });

  return (
    <EditorContext value={context}>
      <div className={css.editor} onMouseDown={keepKeysForEditor} onClick={releaseTickBox}>
        <TopBar projectName={projectName} />
        {hasFrame ? (
          <div className={css.body}>
            <ToolRail />
            <main className={css.centre}>
              <div className={css.stageArea}>
                <StageView onStage={setStage} />
                <BusyBar />
                <Banners />
              </div>
              <Timeline />
              <ClassBar />
            </main>
            <aside className={panel.panel} inert={watching}>
              <ListHeader />
              <ObjectList />
              <CandidateSwitch />
              <Inspector />
            </aside>
          </div>
        ) : (
          <NoFrame />
        )}
      </div>
      {overlay === "help" && <Help />}
      {overlay === "classes" && <ClassSearch />}
      <TrackDialog />
    </EditorContext>
  );
}
