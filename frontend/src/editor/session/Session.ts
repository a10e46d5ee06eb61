import { createStore } from "zustand/vanilla";

import { ApiError } from "../../api/client";
import { sameItems } from "../model/item";
import { commit, createEditorStore, loadFrame } from "../model/store";
import { DraftSaver, type SaveState } from "./DraftSaver";
import { FrameSource } from "./FrameSource";
import type { LocalDraft, LocalDrafts } from "./localDrafts";
import { Pictures, type Picture, type ProjectKind } from "./Pictures";
import { recover } from "./recover";
import { asApiError, persist } from "./retry";
import type { Server } from "./server";
import { suggestClasses } from "./suggest";
import { contentOf, currentDraft, wireFromItem, type Task } from "./wire";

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
  /** The frames seen before this one, latest last. */
  readonly trail: readonly number[];
  /** The frame that was submitted or skipped last. */
  readonly finished: Pick<Task["frame"], "id" | "status"> | null;
}

const UNTOUCHED: SaveState = { status: { kind: "untouched" }, atRisk: false };
const SAVED: SaveState = { status: { kind: "saved" }, atRisk: false };

/** Takes one person through a project's frames: opens, saves, submits and skips them. */
export class Session {
  readonly editor = createEditorStore();
  readonly state = createStore<SessionState>(() => ({
    task: null,
    picture: null,
    exhausted: false,
    activity: null,
    trouble: null,
    save: UNTOUCHED,
    conflict: null,
    heldBy: null,
    trail: [],
    finished: null,
  }));

  readonly pictures: Pictures;

  private readonly frames: FrameSource;
  private saver: DraftSaver | null = null;
  private running: Promise<void> = Promise.resolve();
  private attempt = new AbortController();
  private stopped = false;
  /** The person walked away from a draft, and should get it back before any fresh frame. */
  private leftDraft = false;

  constructor(
    readonly projectId: number,
    kind: ProjectKind,
    private readonly server: Server,
    private readonly local: LocalDrafts,
  ) {
    this.frames = new FrameSource(projectId, server, local);
    this.pictures = new Pictures(kind, server);
  }

  get active(): boolean {
    return !this.stopped;
  }

  /** Begins saving edits. Returns the function that saves the last and gives the frame back. */
  start(): () => void {
    this.stopped = false;
    const unsubscribe = this.editor.subscribe(({ items }, before) => {
      if (items !== before.items) this.saver?.save(items);
    });
    const frameId = () => this.state.getState().task?.frame.id;
    const stopSuggesting = suggestClasses(this.editor, this.server, frameId);
    return () => {
      this.stopped = true;
      stopSuggesting();
      unsubscribe();
      this.attempt.abort();
      void this.running.then(async () => {
        await this.flush();
        if (!this.stopped) return;
        this.saver?.pause();
        this.frames.release(this.state.getState().task);
      });
    };
  }

  async flush(): Promise<void> {
    await this.saver?.flush();
  }

  /** Shows the frame that the address names, or the next one, once nothing else is under way. */
  async follow(frameId: number | null): Promise<void> {
    const { task, exhausted } = this.state.getState();
    if (frameId === null ? exhausted : frameId === task?.frame.id) return;
    await this.running;
    await (frameId === null ? this.next() : this.open(frameId));
  }

  open(frameId: number): Promise<void> {
    return this.run("opening", () => this.moveTo(frameId));
  }

  back(): Promise<void> {
    const { trail } = this.state.getState();
    const frameId = trail.at(-1);
    if (frameId === undefined) return this.running;
    return this.run("opening", async () => {
      if (await this.moveTo(frameId)) this.state.setState({ trail: trail.slice(0, -1) });
    });
  }

  next({ skipped = this.frames.takesSkipped } = {}): Promise<void> {
    return this.run("opening", async () => {
      this.frames.takesSkipped = skipped;
      if (await this.mayLeave()) await this.advance();
    });
  }

  submit(): Promise<void> {
    const { task, conflict } = this.state.getState();
    return task && !conflict ? this.run("submitting", () => this.submitTask(task)) : this.running;
  }

  skip(): Promise<void> {
    const { task, conflict } = this.state.getState();
    if (!task || conflict) return this.running;
    return this.run("skipping", async () => {
      if (!(await this.mayLeave())) return;
      await this.server.skip(task.frame.id);
      const status = task.frame.revision ? "done" : "skipped";
      this.state.setState({ finished: { id: task.frame.id, status } });
      await this.advance({ finished: true });
    });
  }

  async renewLease(): Promise<void> {
    const { task, activity } = this.state.getState();
    if (!task || activity) return;
    let heldBy = null;
    try {
      await this.server.heartbeat(task.frame.id);
    } catch (error) {
      // A missed beat costs nothing: the next one, or the next save, finds out what is wrong.
      if (asApiError(error).status !== 409) return;
      heldBy = task.frame.held_by ?? "Someone else";
    }
    if (task === this.state.getState().task) this.state.setState({ heldBy });
  }

  /** Brings in the proposal of a frame that was opened too early, unless work on it has begun. */
  async catchUp(): Promise<void> {
    const { task } = this.state.getState();
    const waiting = () => {
      const { task: shown, save } = this.state.getState();
      const { tool, frozen } = this.editor.getState();
      return shown === task && save === UNTOUCHED && tool === "select" && !frozen;
    };
    if (task?.frame.status !== "detecting" || !waiting()) return;
    const now = await this.frames.open(task.frame.id).catch(() => null);
    const left = this.stopped || this.state.getState().task?.frame.id !== task.frame.id;
    if (left) return this.frames.release(task);
    if (!now || now.frame.status === "detecting" || !waiting()) return;
    await this.run("opening", () => this.show(now));
  }

  /** Has the server hold the frame as it is on screen. An untouched one becomes a draft if asked. */
  async saveFrame({ evenUntouched = false } = {}): Promise<Task["frame"]> {
    await this.running;
    const { task, save } = this.state.getState();
    const isProposal = !task?.frame.revision && save === UNTOUCHED;
    if (evenUntouched && isProposal) this.saver?.save(this.editor.getState().items);
    if (task && (await this.mayLeave())) return task.frame;
    throw new ApiError(409, "This frame's edits could not be saved.");
  }

  /** Makes a call, which must be safe to repeat, that changes the saved frame; then reloads it. */
  async changeOnServer<T>(call: (frame: Task["frame"]) => Promise<T>): Promise<T | undefined> {
    const frame = await this.saveFrame();
    let answer: Promise<T> | undefined;
    await this.run("opening", async () => {
      await (answer = this.persist(() => call(frame)));
      await this.show(await this.persist(() => this.frames.open(frame.id)));
    });
    return answer;
  }

  /** Stops retrying the activity under way. */
  giveUp(): void {
    this.attempt.abort();
  }

  /** Puts back the proposal, or the submitted labels, as one undoable step. */
  startOver(): void {
    const { task } = this.state.getState();
    if (task) commit(this.editor, "starting over", contentOf({ ...task, draft: null }).items);
  }

  resolve(keep: "mine" | "theirs"): Promise<void> {
    const { conflict } = this.state.getState();
    if (!conflict) return this.running;
    return this.run("resolving", async () => {
      let task = conflict.theirs;
      if (keep === "theirs" && task.draft && !currentDraft(task)) {
        // Another tab may have written a draft since; then that is their version.
        task = await this.persist(() => this.frames.withoutDraft(conflict.theirs));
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
      const saver = this.attachSaver(task);
      if (keep === "mine") saver.save(this.editor.getState().items);
      loser?.discard();
      if (conflict.leftover) this.local.remove(conflict.leftover);
      if (keep === "mine" && conflict.submitting) await this.submitTask(task);
    });
  }

  /** Runs one activity at a time, during which no edit is taken. */
  private run(activity: Activity, work: () => Promise<unknown>): Promise<void> {
    if (this.state.getState().activity || this.stopped) return this.running;
    this.attempt = new AbortController();
    this.state.setState({ activity, trouble: null });
    const frozenWork = async () => {
      for (let awaited; (awaited = this.editor.getState().awaited);) await awaited;
      this.editor.setState({ frozen: true });
      await work();
    };
    const finish = (trouble: ApiError | null) => {
      this.editor.setState({ frozen: this.state.getState().conflict !== null });
      this.state.setState({ activity: null, trouble });
    };
    this.running = frozenWork().then(
      () => finish(null),
      (error: unknown) => finish(this.attempt.signal.aborted ? null : asApiError(error)),
    );
    return this.running;
  }

  private async persist<T>(call: () => Promise<T>): Promise<T> {
    const report = (trouble: ApiError | null) => this.state.setState({ trouble });
    const result = await persist(call, report, this.attempt.signal);
    if (this.state.getState().trouble) report(null);
    return result;
  }

  /** Sends the edits. The person stays if that fails, and so sees that it did. */
  private async mayLeave(): Promise<boolean> {
    if (this.state.getState().conflict) return !this.saver?.atRisk;
    await this.flush();
    const { status } = this.state.getState().save;
    if (this.saver?.pending && status.kind === "failing" && status.error.status !== 409) {
      throw status.error;
    }
    return !this.saver?.pending;
  }

  private async moveTo(frameId: number): Promise<boolean> {
    const { task: before } = this.state.getState();
    if (frameId === before?.frame.id || !(await this.mayLeave())) return false;
    const open = () => this.frames.open(frameId);
    // With a frame on screen, it is better to go on editing it than to wait for the server.
    const task = await (before ? open() : this.persist(open));
    // A scene brings its drafts back in their turn.
    this.leftDraft ||= !before?.frame.scene && this.state.getState().save.status.kind === "saved";
    await this.show(task);
    this.frames.release(before);
    return true;
  }

  private async submitTask(task: Task): Promise<void> {
    const objects = this.editor.getState().items.map(wireFromItem);
    const body = { base_revision: task.frame.revision, objects, ...this.saver?.lineage };
    this.saver?.pause();
    try {
      const theirs = await this.persist(() => this.server.submit(task.frame.id, body)).then(
        () => null,
        (thrown: unknown) => {
          if (asApiError(thrown).status !== 409) throw thrown;
          // Accepting a proposal as it stands is also a version that must not be lost.
          if (!this.saver?.pending) this.saver?.save(this.editor.getState().items);
          return this.persist(() => this.frames.open(task.frame.id));
        },
      );
      if (theirs) {
        return this.state.setState({ conflict: { theirs, submitting: true, leftover: null } });
      }
    } catch (error) {
      this.saver?.resume();
      throw error;
    }
    this.saver?.discard();
    this.state.setState({ save: SAVED, finished: { id: task.frame.id, status: "done" } });
    await this.advance({ finished: true });
  }

  private async advance({ finished = false } = {}): Promise<void> {
    const { task: before } = this.state.getState();
    this.state.setState({ activity: "opening" });
    try {
      const resume = !finished || this.leftDraft;
      const task = await this.persist(
        async () =>
          (finished ? null : await this.frames.withUnsentEdits()) ?? this.frames.next({ resume }),
      );
      this.leftDraft = false;
      if (task) await this.show(task);
      else this.clear({ exhausted: true });
      if (!finished && before?.frame.id !== task?.frame.id) this.frames.release(before);
    } catch (error) {
      // What is on screen has been submitted or skipped, and can no longer be edited as it is.
      if (finished) this.clear({ exhausted: false });
      throw error;
    }
  }

  private async show(opened: Task): Promise<void> {
    const [picture, { task, mine, leftover }] = await Promise.all([
      this.persist(() => this.pictures.get(opened.frame)),
      this.persist(() => recover(opened, this.server, this.local)),
    ]);
    const trail = this.leaveFrame();
    const content = contentOf(task);
    loadFrame(this.editor, { ...content, items: mine ?? content.items });
    if (!mine) this.attachSaver(task);
    this.state.setState({
      task,
      picture,
      trail: trail.at(-1) === task.frame.id ? trail.slice(0, -1) : trail,
      exhausted: false,
      save: task.draft ? SAVED : UNTOUCHED,
      conflict: mine && { theirs: task, submitting: false, leftover },
      heldBy: task.frame.held_by,
    });
    const upcoming = task.upcoming_media;
    // Later, so that it does not hold up the drawing of this frame.
    if (upcoming) setTimeout(() => this.pictures.prefetch(upcoming, task.upcoming_photos), 50);
  }

  private clear({ exhausted }: { exhausted: boolean }): void {
    const trail = this.leaveFrame();
    loadFrame(this.editor, { items: [], candidates: [], evidence: new Map() });
    this.state.setState({
      task: null,
      picture: null,
      conflict: null,
      save: UNTOUCHED,
      exhausted,
      trail,
    });
  }

  /** Returns the trail with the frame on screen added. */
  private leaveFrame(): readonly number[] {
    this.saver?.pause();
    this.saver = null;
    const { task, trail } = this.state.getState();
    return task ? [...trail, task.frame.id] : trail;
  }

  private attachSaver(task: Task): DraftSaver {
    const saver = new DraftSaver(task, this.server, this.local, (save) => {
      this.state.setState({ save });
      if (save.status.kind === "saved" && !this.state.getState().activity) {
        this.state.setState({ trouble: null });
      }
      if (save.status.kind === "failing" && save.status.error.status === 409) {
        void this.running.then(() => this.meetConflict(saver, task));
      }
    });
    return (this.saver = saver);
  }

  private meetConflict(saver: DraftSaver, task: Task): Promise<void> {
    if (saver !== this.saver || this.state.getState().conflict) return this.running;
    return this.run("resolving", async () => {
      const theirs = await this.persist(() => this.frames.open(task.frame.id));
      if (!sameItems(contentOf(theirs).items, this.editor.getState().items)) {
        saver.pause();
        return this.state.setState({ conflict: { theirs, submitting: false, leftover: null } });
      }
      saver.discard();
      this.attachSaver(theirs);
      this.state.setState({ task: theirs, save: SAVED });
    });
  }
}
