import { createContext, use } from "react";
import { useStore } from "zustand";

import type { CommandContext } from "../keys";
import type { EditorState } from "../model/store";
import type { PlayerState } from "../scene/Player";
import type { SceneState } from "../scene/SceneControl";
import type { SessionState } from "../session/state";

export const EditorContext = createContext<CommandContext | null>(null);

export const useCommands = () => use(EditorContext)!;

export function useEditor<T>(selector: (state: EditorState) => T): T {
  return useStore(useCommands().store, selector);
}

export function useSession<T>(selector: (state: SessionState) => T): T {
  return useStore(useCommands().session.state, selector);
}

export function useScene<T>(selector: (state: SceneState) => T): T {
  return useStore(useCommands().scene.state, selector);
}

export function usePlayer<T>(selector: (state: PlayerState) => T): T {
  return useStore(useCommands().scene.player.state, selector);
}
