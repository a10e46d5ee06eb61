import { createStore, type StoreApi } from "zustand/vanilla";

import type { ApiError } from "../../api/client";
import type { SaveState } from "./DraftSaver";
import type { LocalDraft } from "./localDrafts";
import type { Picture } from "./Pictures";
import type { Task } from "./wire";

export type Activity = "opening" | "submitting" | "skipping" | "resolving";

export interface Conflict {
  readonly theirs: Task;
  /** It arose on submitting, so keeping one's own version submits it. */
  readonly submitting: boolean;
  readonly leftover: LocalDraft | null;
}

export interface SessionState {
  /** The frame on screen. */
  readonly task: Task | null;
  readonly picture: Picture | null;
  /** No frame is ready to be labelled. */
  readonly exhausted: boolean;
  readonly activity: Activity | null;
  /** Why the activity under way is being retried, or why the last one failed. */
  readonly trouble: ApiError | null;
  readonly save: SaveState;
  readonly conflict: Conflict | null;
  readonly heldBy: string | null;
  /** A verdict came too late, and the frame is now shown as someone else has left it. */
  readonly overtaken: boolean;
  /** The frames seen before this one, latest last. */
  readonly trail: readonly number[];
  /** The frame that was submitted, judged or skipped last. */
  readonly finished: Pick<Task["frame"], "id" | "status"> | null;
}

export type SessionStore = StoreApi<SessionState>;

export const UNTOUCHED: SaveState = { status: { kind: "untouched" }, atRisk: false };
export const SAVED: SaveState = { status: { kind: "saved" }, atRisk: false };

export function createSessionStore(): SessionStore {
  return createStore<SessionState>(() => ({
    task: null,
    picture: null,
    exhausted: false,
    activity: null,
    trouble: null,
    save: UNTOUCHED,
    conflict: null,
    heldBy: null,
    overtaken: false,
    trail: [],
    finished: null,
  }));
}
