import { useEffect, useEffectEvent } from "react";

import { DRAWING_MS, type Session } from "../session/Session";

/** Does what follows from a new frame a moment later, so that it does not hold up the drawing. */
export function useAfterFrameChange(session: Session, action: () => void): void {
  const act = useEffectEvent(action);
  useEffect(() => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const unsubscribe = session.state.subscribe(({ task }, before) => {
      if (task === before.task) return;
      clearTimeout(timer);
      timer = setTimeout(() => act(), DRAWING_MS);
    });
    return () => {
      clearTimeout(timer);
      unsubscribe();
    };
  }, [session]);
}
