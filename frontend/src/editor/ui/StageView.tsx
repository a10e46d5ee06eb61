import { useLayoutEffect } from "react";

import type { Stage } from "../medium";
import type { SessionState } from "../session/Session";
import { useCommands } from "./context";

/** Mounts the project's kind of stage, and shows it the session's picture. */
export function StageView({ onStage }: { onStage: (stage: Stage | null) => void }) {
  const { session, medium, stage } = useCommands();
  useLayoutEffect(() => {
    const show = ({ picture }: SessionState) => picture && stage?.show(picture);
    show(session.state.getState());
    return session.state.subscribe((state, before) => {
      if (state.picture !== before.picture) show(state);
    });
  }, [session, stage]);
  return <medium.Surface onStage={onStage} />;
}
