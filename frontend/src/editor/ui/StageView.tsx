import { useCallback, useRef } from "react";

import { Stage } from "../image/Stage";
import type { Session, SessionState } from "../session/Session";
import css from "./editor.module.css";

interface Props {
  session: Session;
  onStage: (stage: Stage | null) => void;
}

/** Mounts the stage, which then follows the stores by itself: React takes no part in drawing. */
export function StageView({ session, onStage }: Props) {
  const zoom = useRef<HTMLSpanElement>(null);
  const mount = useCallback(
    (element: HTMLDivElement) => {
      const stage = new Stage(element, session.editor, (scale) => {
        zoom.current?.replaceChildren(`${Math.round(scale * 100)}%`);
      });
      const show = ({ task, photo }: SessionState) => {
        if (!task) return;
        const { id, width, height } = task.frame;
        stage.show({ frameId: id, width: width ?? 1, height: height ?? 1, photo });
      };
      show(session.state.getState());
      const unsubscribe = session.state.subscribe((state, before) => {
        if (state.task !== before.task) show(state);
      });
      onStage(stage);
      return () => {
        unsubscribe();
        stage.destroy();
        onStage(null);
      };
    },
    [session, onStage],
  );
  return (
    <>
      <div ref={mount} className={css.stage} role="application" aria-label="Image" />
      <span ref={zoom} className={css.zoom} title="Zoom" />
    </>
  );
}
