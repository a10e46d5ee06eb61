import { useEffect, useEffectEvent } from "react";
import { matchPath, useNavigate } from "react-router";

import type { Session } from "../session/Session";
import { useAfterFrameChange } from "./useAfterFrameChange";

/** Keeps the address and the frame on screen the same, whichever of them changes. */
export function useAddress(session: Session, projectName: string): void {
  const navigate = useNavigate();
  const queuePath = `/projects/${session.projectId}/${session.reviewing ? "reviewing" : "label"}`;
  const framesPath = session.reviewing ? queuePath : `/projects/${session.projectId}/frames`;

  const showAddress = (replace: boolean) => {
    const { task } = session.state.getState();
    document.title = [task?.frame.name, projectName, "Fuselabel"].filter(Boolean).join(" · ");
    const path = task ? `${framesPath}/${task.frame.id}` : queuePath;
    if (location.pathname !== path) void navigate(path + location.search, { replace });
  };
  useAfterFrameChange(session, () => showAddress(location.pathname === queuePath));

  // Reads the browser's own address: the router's may lag behind a quick run of frames.
  const followAddress = useEffectEvent(async () => {
    const frameId = matchPath(`${framesPath}/:id`, location.pathname)?.params.id;
    if (!frameId && !matchPath(queuePath, location.pathname)) return;
    await session.follow(frameId ? Number(frameId) : null);
    // If that frame could not be opened, the one on screen takes its address back.
    if (session.active && session.state.getState().task) showAddress(true);
  });
  useEffect(() => {
    const follow = () => void followAddress();
    follow();
    addEventListener("popstate", follow);
    return () => {
      removeEventListener("popstate", follow);
      document.title = "Fuselabel";
    };
  }, []);
}
