import { FrameSource } from "./FrameSource";
import type { Server } from "./server";
import type { Task } from "./wire";

/** The submitted frames that await a verdict, the likeliest to hold a mistake first. */
export class ReviewQueue extends FrameSource {
  /** The place in the queue of the last frame that was passed over. */
  private after: string | undefined;
  private passed: Task | null = null;
  hasSkipped = false;

  constructor(
    projectId: number,
    server: Server,
    /** Only this person's frames. */
    readonly annotator: number | undefined,
  ) {
    super(projectId, server);
  }

  override async open(frameId: number): Promise<Task> {
    const task = await super.open(frameId);
    return task.frame.revision ? { ...task, review: await this.server.review(frameId) } : task;
  }

  async next({ resume }: { resume: boolean }): Promise<Task | null> {
    await this.releasing;
    const { after, annotator, passed } = this;
    const query = { resume, after, annotator };
    const task = await this.server.nextReview(this.projectId, query);
    // Only now, since one that was opened by its address has no place to be passed by.
    if (passed?.frame.id !== task?.frame.id) this.release(passed);
    this.passed = null;
    return task;
  }

  skip(task: Task) {
    this.after = task.cursor ?? this.after;
    this.hasSkipped = true;
    this.passed = task;
    return Promise.resolve(task.frame.status);
  }

  includeSkipped(): void {
    this.after = undefined;
    this.hasSkipped = false;
  }
}
