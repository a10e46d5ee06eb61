import { useLayoutEffect } from "react";

import type { Stage } from "../medium";
import type { Picture } from "../session/Pictures";
import { useCommands } from "./context";

/** Mounts the project's kind of stage, and shows it the open frame or the one being played. */
export function StageView({ onStage }: { onStage: (stage: Stage | null) => void }) {
  const { session, scene, medium, stage } = useCommands();
  useLayoutEffect(() => {
    let shown: Picture | null = null;
    let shownScene: string | null = null;
    const show = () => {
      const { task, picture: own } = session.state.getState();
      const picture = scene.player.state.getState().shown?.picture ?? own;
      if (!picture || picture === shown) return;
      stage?.show(picture, shownScene !== null && shownScene === task?.frame.scene);
      [shown, shownScene] = [picture, task?.frame.scene ?? null];
    };
    show();
    const stops = [session.state.subscribe(show), scene.player.state.subscribe(show)];
    return () => stops.forEach((stop) => stop());
  }, [session, scene, stage]);
  return <medium.Surface onStage={onStage} />;
}
