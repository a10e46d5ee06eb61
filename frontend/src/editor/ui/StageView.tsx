import { useLayoutEffect } from "react";

import type { Stage } from "../medium";
import type { Picture } from "../session/Pictures";
import { useCommands } from "./context";

/** Mounts the project's kind of stage, and shows it the open frame or the one being played. */
export function StageView({ onStage }: { onStage: (stage: Stage | null) => void }) {
  const { session, scene, medium, stage } = useCommands();
  useLayoutEffect(() => {
    let shown: Picture | null = null;
    let before = session.state.getState();
    const show = () => {
      const now = session.state.getState();
      const picture = scene.player.state.getState().shown?.picture ?? now.picture;
      if (!picture || picture === shown) return;
      const inScene = now.task?.frame.scene ?? null;
      const sameScene = shown !== null && inScene !== null && inScene === before.task?.frame.scene;
      // The next photo to be checked must be seen whole, however close the last look was.
      const toCheck = picture.photo !== null && now.finished !== before.finished;
      stage?.show(picture, sameScene && !toCheck);
      [shown, before] = [picture, now];
    };
    show();
    const stops = [session.state.subscribe(show), scene.player.state.subscribe(show)];
    return () => stops.forEach((stop) => stop());
  }, [session, scene, stage]);
  return <medium.Surface onStage={onStage} />;
}
