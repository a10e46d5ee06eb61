import { sameItems } from "../model/item";
import { commit, type EditorStore } from "../model/store";
import { newlyRejected } from "../review/verdicts";
import type { Activities } from "./Activities";
import { DraftSaver } from "./DraftSaver";
import type { FrameSource } from "./FrameSource";
import type { LocalDrafts } from "./localDrafts";
import { asApiError } from "./retry";
import type { Server } from "./server";
import { SAVED, UNTOUCHED, type Conflict, type SessionStore } from "./state";
import {
  contentOf,
  currentDraft,
  wireFromItem,
  type SeenDraft,
  type Submission,
  type Task,
} from "./wire";

type Send = (body: Submission) => Promise<unknown>;

/** Gets the person's version of the open frame to the server, and settles it with any other. */
export class Versions {
  private saver: DraftSaver | null = null;

  constructor(
    private readonly state: SessionStore,
    private readonly editor: EditorStore,
    private readonly activities: Activities,
    private readonly frames: FrameSource,
    private readonly server: Server,
    private readonly local: LocalDrafts,
  ) {}

  get lineage(): SeenDraft {
    return this.saver?.lineage ?? {};
  }

  /** Saves the edits from now on, as building on this task. */
  attach(task: Task): void {
    const saver = new DraftSaver(task, this.server, this.local, (save) => {
      this.state.setState({ save });
      if (save.status.kind === "saved" && !this.state.getState().activity) {
        this.state.setState({ trouble: null });
      }
      if (save.status.kind === "failing" && save.status.error.status === 409) {
        void this.activities.running.then(() => this.meetConflict(saver, task));
      }
    });
    this.saver = saver;
  }

  detach(): void {
    this.pause();
    this.saver = null;
  }

  pause(): void {
    this.saver?.pause();
  }

  save(): void {
    this.saver?.save(this.editor.getState().items);
  }

  async flush(): Promise<void> {
    await this.saver?.flush();
  }

  /** Sends the edits. The person stays if that fails, and so sees that it did. */
  async mayLeave(): Promise<boolean> {
    if (this.state.getState().conflict) return !this.saver?.atRisk;
    await this.flush();
    const { status } = this.state.getState().save;
    if (this.saver?.pending && status.kind === "failing" && status.error.status !== 409) {
      throw status.error;
    }
    return !this.saver?.pending;
  }

  /**
   * Sends the objects as the next revision, and says whether they were taken. If not, there is a
   * conflict, unless a reviewer's fix has only met someone else's rejection.
   */
  handIn(task: Task, send: Send): Promise<boolean> {
    return this.deliver(task, send, async () => {
      // Accepting a proposal as it stands is also a version that must not be lost.
      if (!this.saver?.pending) this.save();
      const theirs = await this.reopen(task);
      const sameRevision = theirs.frame.revision === task.frame.revision;
      if (sameRevision && newlyRejected(task, theirs)) return this.saver?.resume();
      this.state.setState({ conflict: { theirs, submitting: true, leftover: null } });
    });
  }

  /** The same for a verdict that changes no label, and so has no version to defend. */
  async passVerdict(task: Task, send: Send): Promise<boolean> {
    if (!(await this.deliver(task, send, () => this.saver?.resume()))) return false;
    if (this.state.getState().save === UNTOUCHED) return true;
    // The edits went as comments. Left as a draft, they would clash with the corrected frame.
    await this.flush();
    const discard = () => this.server.discardDraft(task.frame.id, this.lineage);
    await this.activities.persist(discard).catch(() => undefined);
    return true;
  }

  /** Ends the conflict, and returns the task that the version kept now builds on. */
  async resolve(conflict: Conflict, keep: "mine" | "theirs"): Promise<Task> {
    let task = conflict.theirs;
    if (keep === "theirs" && task.draft && !currentDraft(task)) {
      // Another tab may have written a draft since; then that is their version.
      task = await this.activities.persist(() => this.frames.withoutDraft(conflict.theirs));
    }
    const loser = this.saver;
    this.saver = null;
    if (keep === "theirs") {
      // As a step in the history, so that undoing it brings the person's own version back.
      const { items, ...evidence } = contentOf(task);
      this.editor.setState({ ...evidence, frozen: false });
      commit(this.editor, "taking their version", items);
    }
    this.editor.setState({ compared: null, frozen: true });
    this.state.setState({ task, conflict: null, save: task.draft ? SAVED : UNTOUCHED });
    this.attach(task);
    if (keep === "mine") this.save();
    loser?.discard();
    if (conflict.leftover) this.local.remove(conflict.leftover);
    return task;
  }

  private async deliver(task: Task, send: Send, onConflict: () => unknown): Promise<boolean> {
    const objects = this.editor.getState().items.map(wireFromItem);
    const body = { base_revision: task.frame.revision, objects, ...this.lineage };
    this.pause();
    try {
      await this.activities.persist(() => send(body));
    } catch (error) {
      try {
        if (asApiError(error).status !== 409) throw error;
        await onConflict();
        return false;
      } catch (failure) {
        this.saver?.resume();
        throw failure;
      }
    }
    this.saver?.discard();
    return true;
  }

  private meetConflict(saver: DraftSaver, task: Task): Promise<void> {
    if (saver !== this.saver || this.state.getState().conflict) return this.activities.running;
    return this.activities.run("resolving", async () => {
      const theirs = await this.reopen(task);
      if (!sameItems(contentOf(theirs).items, this.editor.getState().items)) {
        saver.pause();
        return this.state.setState({ conflict: { theirs, submitting: false, leftover: null } });
      }
      saver.discard();
      this.attach(theirs);
      this.state.setState({ task: theirs, save: SAVED });
    });
  }

  private reopen({ frame }: Task): Promise<Task> {
    return this.activities.persist(() => this.frames.open(frame.id));
  }
}
