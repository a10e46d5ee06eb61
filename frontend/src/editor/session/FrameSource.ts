import { ApiError } from "../../api/client";
import { asApiError } from "./retry";
import type { Server } from "./server";
import type { Task } from "./wire";

/** Takes the frames of one of a project's queues from the server, and gives them back. */
export abstract class FrameSource {
  /** A lease is given back in the background, but before the next is taken. */
  protected releasing: Promise<unknown> = Promise.resolve();

  constructor(
    protected readonly projectId: number,
    protected readonly server: Server,
  ) {}

  /** Without `resume` a fresh frame comes first: an unfinished one may be open in another tab. */
  abstract next(options: { resume: boolean }): Promise<Task | null>;

  /** Sets the frame aside, and returns its status. */
  abstract skip(task: Task): Promise<Task["frame"]["status"]>;

  /** Has `next` come back to the frames that were set aside. */
  abstract includeSkipped(): void;

  /** A frame for which this browser holds edits that never reached the server. */
  withUnsentEdits(): Promise<Task | null> {
    return Promise.resolve(null);
  }

  async open(frameId: number): Promise<Task> {
    await this.releasing;
    const task = await this.server.open(frameId);
    if (task.frame.project_id === this.projectId) return task;
    this.release(task);
    throw new ApiError(404, `Frame ${frameId} belongs to another project.`);
  }

  /** Discards the task's draft, unless it has been replaced, and returns the frame as it is then. */
  async withoutDraft({ frame, draft }: Task): Promise<Task> {
    try {
      if (draft) await this.server.discardDraft(frame.id, { base_version: draft.version });
    } catch (error) {
      if (asApiError(error).status !== 409) throw error;
    }
    return this.open(frame.id);
  }

  release(task: Task | null | Promise<Task | null>): void {
    const released = Promise.resolve(task).then((one) => one && this.server.release(one.frame.id));
    // A lease that is not given back expires by itself.
    this.waitFor(released);
  }

  /** Takes no frame until this has ended, however it ends. */
  waitFor(work: Promise<unknown>): void {
    this.releasing = Promise.allSettled([this.releasing, work]).then(() => undefined);
  }

  released(): Promise<unknown> {
    return this.releasing;
  }
}
