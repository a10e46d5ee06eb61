import { ApiError } from "../../api/client";
import type { LocalDrafts } from "./localDrafts";
import { asApiError } from "./retry";
import type { Server } from "./server";
import type { Task } from "./wire";

/** Takes a project's frames from the server, and gives them back. */
export class FrameSource {
  /** Skipped frames are served once no others are left. */
  takesSkipped = false;
  /** A lease is given back in the background, but before the next is taken. */
  private releasing: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly projectId: number,
    private readonly server: Server,
    private readonly local: LocalDrafts,
  ) {}

  async open(frameId: number): Promise<Task> {
    await this.releasing;
    const task = await this.server.open(frameId);
    if (task.frame.project_id === this.projectId) return task;
    this.release(task);
    throw new ApiError(404, `Frame ${frameId} belongs to another project.`);
  }

  /** Without `resume` a fresh frame comes first: an unfinished one may be open in another tab. */
  async next({ resume }: { resume: boolean }): Promise<Task | null> {
    await this.releasing;
    const ask = (resume: boolean) =>
      this.server.next(this.projectId, { resume, skipped: this.takesSkipped });
    return (resume ? null : await ask(false)) ?? (await ask(true));
  }

  /** A frame for which this browser holds edits that never reached the server. */
  async withUnsentEdits(): Promise<Task | null> {
    for (const leftover of this.local.all()) {
      try {
        return await this.open(leftover.frameId);
      } catch (error) {
        if (asApiError(error).status !== 404) throw error;
        this.local.remove(leftover);
      }
    }
    return null;
  }

  /** Discards the task's draft, unless it has been replaced, and returns the frame as it is then. */
  async withoutDraft({ frame, draft }: Task): Promise<Task> {
    try {
      if (draft) await this.server.discardDraft(frame.id, draft.version);
    } catch (error) {
      if (asApiError(error).status !== 409) throw error;
    }
    return this.open(frame.id);
  }

  release(task: Task | null): void {
    // A lease that is not given back expires by itself.
    if (task) this.releasing = this.server.release(task.frame.id).catch(() => undefined);
  }
}
