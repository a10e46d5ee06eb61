import { FrameSource } from "./FrameSource";
import type { LocalDrafts } from "./localDrafts";
import { asApiError } from "./retry";
import type { Server } from "./server";
import type { Task } from "./wire";

/** Someone who takes longer over a frame will not notice the wait for the next. */
const SPARE_MS = 60_000;

/** The frames to be labelled. One may be leased ahead, to be there the moment it is wanted. */
export class LabelQueue extends FrameSource {
  /** Skipped frames are served once no others are left. */
  private takesSkipped = false;
  private spare: Promise<Task | null> | null = null;
  private spareExpiry: ReturnType<typeof setTimeout> | undefined;

  constructor(
    projectId: number,
    server: Server,
    private readonly local: LocalDrafts,
  ) {
    super(projectId, server);
  }

  override open(frameId: number): Promise<Task> {
    this.releaseSpare();
    return super.open(frameId);
  }

  async next({ resume }: { resume: boolean }): Promise<Task | null> {
    if (resume) this.releaseSpare();
    const spare = await this.takeSpare();
    return spare ?? (resume ? null : await this.ask(false)) ?? (await this.ask(true));
  }

  async skip({ frame }: Task) {
    await this.server.skip(frame.id);
    return frame.revision ? frame.status : "skipped";
  }

  includeSkipped(): void {
    this.takesSkipped = true;
  }

  override async withUnsentEdits(): Promise<Task | null> {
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

  /** Leases the frame that follows the one on screen. */
  reserveAfter(shown: Task): Promise<Task | null> {
    this.releaseSpare();
    this.spareExpiry = setTimeout(() => this.releaseSpare(), SPARE_MS);
    const kept = (task: Task | null) => {
      // The frame on screen is served again if its lease has lapsed.
      if (!task || task.frame.id === shown.frame.id) return null;
      // The queue's last frame is left to whoever is free first, and a draft may yet change.
      if (task.upcoming_media && !task.draft) return task;
      this.release(task);
      return null;
    };
    return (this.spare = this.ask(false).then(kept, () => null));
  }

  releaseSpare(): void {
    if (this.spare) this.release(this.takeSpare());
  }

  private takeSpare(): Promise<Task | null> | null {
    const { spare } = this;
    this.spare = null;
    clearTimeout(this.spareExpiry);
    return spare;
  }

  private async ask(resume: boolean): Promise<Task | null> {
    await this.releasing;
    return this.server.next(this.projectId, { resume, skipped: this.takesSkipped });
  }
}
