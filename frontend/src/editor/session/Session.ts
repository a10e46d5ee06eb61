import { v4 as uuid } from "uuid";

import { ApiError } from "../../api/client";
import { commit, createEditorStore, loadFrame } from "../model/store";
import { newlyRejected, verdictOn, type Judgement } from "../review/verdicts";
import { Activities } from "./Activities";
import type { FrameSource } from "./FrameSource";
import { LabelQueue } from "./LabelQueue";
import { LocalDrafts } from "./localDrafts";
import { Pictures, type ProjectKind } from "./Pictures";
import { recover } from "./recover";
import { asApiError } from "./retry";
import { ReviewQueue } from "./ReviewQueue";
import type { Server } from "./server";
import { createSessionStore, SAVED, UNTOUCHED } from "./state";
import { suggestClasses } from "./suggest";
import { Versions } from "./Versions";
import { contentOf, type SeenDraft, type Submission, type Task } from "./wire";
import { Worklog } from "./Worklog";

export interface Job {
  readonly userId: number;
  readonly projectId: number;
  readonly kind: ProjectKind;
  /** Given if the frames are to be reviewed, not labelled. */
  readonly review?: { readonly annotator?: number };
}

/** Work that follows a new frame waits this long, so that it does not hold up the drawing. */
export const DRAWING_MS = 50;
/** A session waits no longer for the one before it, whose requests may hang. */
const HANDOVER_MS = 5_000;

/** Settles when this tab's last session has saved its draft and given its frame back. */
let handover: Promise<unknown> = Promise.resolve();

/** Takes one person through a project's frames: opens, saves, submits, judges and skips them. */
export class Session {
  readonly editor = createEditorStore();
  readonly state = createSessionStore();
  readonly projectId: number;
  readonly pictures: Pictures;
  readonly worklog: Worklog;
  readonly frames: FrameSource;

  private readonly activities = new Activities(this.state, this.editor);
  private readonly local: LocalDrafts;
  private readonly versions: Versions;
  /** The person walked away from a draft, and should get it back before any fresh frame. */
  private leftDraft = false;
  private learnsFast = true;

  constructor(
    { userId, projectId, kind, review }: Job,
    private readonly server: Server,
    storage: Storage,
  ) {
    const { state, editor, activities } = this;
    this.projectId = projectId;
    this.local = new LocalDrafts(storage, userId, projectId);
    const logKey = `fuselabel:${review ? "reviewing" : "labelling"}:${userId}:${projectId}`;
    this.worklog = new Worklog(storage, logKey, editor);
    this.pictures = new Pictures(kind, server);
    this.frames = review
      ? new ReviewQueue(projectId, server, review.annotator)
      : new LabelQueue(projectId, server, this.local);
    this.versions = new Versions(state, editor, activities, this.frames, server, this.local);
  }

  get active(): boolean {
    return !this.activities.stopped;
  }

  get reviewing(): boolean {
    return this.frames instanceof ReviewQueue;
  }

  /** Begins saving edits. Returns the function that saves the last and gives the frame back. */
  start(): () => void {
    this.activities.stopped = false;
    this.frames.waitFor(handover);
    const unsubscribe = this.editor.subscribe(({ items, evidence }, before) => {
      if (items === before.items) return;
      this.versions.save();
      if (this.learnsFast && evidence === before.evidence) this.releaseSpare();
    });
    const frameId = () => this.state.getState().task?.frame.id;
    const stopSuggesting = suggestClasses(this.editor, this.server, frameId);
    return () => {
      this.activities.stopped = true;
      stopSuggesting();
      unsubscribe();
      this.giveUp();
      this.rest();
      const stopped = this.activities.running.then(async () => {
        await this.flush();
        if (this.active) return;
        this.versions.pause();
        this.frames.release(this.state.getState().task);
        await this.frames.released();
      });
      handover = Promise.race([stopped, new Promise((end) => setTimeout(end, HANDOVER_MS))]);
    };
  }

  /** Says whether so few frames are submitted that one correction may change the next proposal. */
  setLearnsFast(learnsFast: boolean): void {
    this.learnsFast = learnsFast;
  }

  flush(): Promise<void> {
    return this.versions.flush();
  }

  /** The person has left the tab, perhaps for good. */
  rest(): void {
    this.worklog.pause();
    this.releaseSpare();
  }

  /** Shows the frame that the address names, or the next one, once nothing else is under way. */
  async follow(frameId: number | null): Promise<void> {
    const { task, exhausted } = this.state.getState();
    if (frameId === null ? exhausted : frameId === task?.frame.id) return;
    await this.activities.running;
    await (frameId === null ? this.next() : this.open(frameId));
  }

  open(frameId: number): Promise<void> {
    return this.activities.run("opening", () => this.moveTo(frameId));
  }

  back(): Promise<void> {
    const { trail } = this.state.getState();
    const frameId = trail.at(-1);
    if (frameId === undefined) return this.activities.running;
    return this.activities.run("opening", async () => {
      if (await this.moveTo(frameId)) this.state.setState({ trail: trail.slice(0, -1) });
    });
  }

  next({ skipped = false } = {}): Promise<void> {
    return this.activities.run("opening", async () => {
      if (skipped) this.frames.includeSkipped();
      if (await this.versions.mayLeave()) await this.advance();
    });
  }

  /** A reviewer must say whether the frame passes or goes back. */
  submit(judgement: Judgement = "pass"): Promise<void> {
    const { task, conflict } = this.state.getState();
    if (!task || conflict) return this.activities.running;
    return this.activities.run("submitting", () => this.handIn(task, judgement));
  }

  skip(): Promise<void> {
    const { task, conflict } = this.state.getState();
    if (!task || conflict) return this.activities.running;
    return this.activities.run("skipping", async () => {
      if (!(await this.versions.mayLeave())) return;
      const status = await this.frames.skip(task);
      this.state.setState({ finished: { id: task.frame.id, status } });
      await this.advance({ finished: true });
    });
  }

  resolve(keep: "mine" | "theirs"): Promise<void> {
    const { conflict, task: seen } = this.state.getState();
    if (!conflict) return this.activities.running;
    return this.activities.run("resolving", async () => {
      const task = await this.versions.resolve(conflict, keep);
      if (keep !== "mine" || !conflict.submitting) return;
      if (!seen || !newlyRejected(seen, task)) return this.handIn(task, "pass");
      if (await this.versions.mayLeave()) await this.showOvertaken(task.frame.id);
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
    // The beat may have arrived after the frame was given back, and leased it again.
    else if (task.frame.id !== this.state.getState().task?.frame.id) this.frames.release(task);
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
    const left = !this.active || this.state.getState().task?.frame.id !== task.frame.id;
    if (left) return this.frames.release(task);
    if (!now || now.frame.status === "detecting" || !waiting()) return;
    await this.activities.run("opening", () => this.show(now));
  }

  /** Has the server hold the frame as it is on screen. An untouched one becomes a draft if asked. */
  async saveFrame({ evenUntouched = false } = {}): Promise<Task["frame"]> {
    await this.activities.running;
    const { task, save } = this.state.getState();
    const isProposal = !task?.frame.revision && save === UNTOUCHED;
    if (evenUntouched && isProposal) this.versions.save();
    if (task && (await this.versions.mayLeave())) return task.frame;
    throw new ApiError(409, "This frame's edits could not be saved.");
  }

  /** Makes a call, which must be safe to repeat, that changes the saved frame; then reloads it. */
  async changeOnServer<T>(
    call: (frame: Task["frame"], draft: SeenDraft) => Promise<T>,
  ): Promise<T | undefined> {
    const frame = await this.saveFrame();
    let answer: Promise<T> | undefined;
    await this.activities.run("opening", async () => {
      await (answer = this.activities.persist(() => call(frame, this.versions.lineage)));
      await this.reload(frame.id);
    });
    return answer;
  }

  /** Stops retrying the activity under way. */
  giveUp(): void {
    this.activities.giveUp();
  }

  /** Puts back the proposal, or the submitted labels, as one undoable step. */
  startOver(): void {
    const { task } = this.state.getState();
    if (task) commit(this.editor, "starting over", contentOf({ ...task, draft: null }).items);
  }

  private releaseSpare(): void {
    if (this.frames instanceof LabelQueue) this.frames.releaseSpare();
  }

  private async reload(frameId: number): Promise<void> {
    await this.show(await this.activities.persist(() => this.frames.open(frameId)));
  }

  private async showOvertaken(frameId: number): Promise<void> {
    await this.reload(frameId);
    this.state.setState({ overtaken: true });
  }

  private async moveTo(frameId: number): Promise<boolean> {
    const { task: before } = this.state.getState();
    if (frameId === before?.frame.id || !(await this.versions.mayLeave())) return false;
    const open = () => this.frames.open(frameId);
    // With a frame on screen, it is better to go on editing it than to wait for the server.
    const task = await (before ? open() : this.activities.persist(open));
    // A scene brings its drafts back in their turn.
    this.leftDraft ||= !before?.frame.scene && this.state.getState().save.status.kind === "saved";
    await this.show(task);
    this.frames.release(before);
    return true;
  }

  private async handIn(task: Task, judgement: Judgement): Promise<void> {
    const { id } = task.frame;
    const { active_seconds, looked_at } = this.worklog.summary();
    const verdict = task.review && verdictOn(task, this.editor.getState(), judgement);
    const key = uuid();
    const send = (body: Submission) => {
      if (!verdict) return this.server.submit(id, { ...body, active_seconds, looked_at });
      const { base_revision: revision, base_version, writer } = body;
      const seen = { revision, base_version, writer };
      return this.server.judge(id, key, { ...verdict, ...seen, active_seconds });
    };
    if (verdict && verdict.verdict !== "fixed") {
      if (!(await this.versions.passVerdict(task, send))) return this.showOvertaken(id);
    } else if (!(await this.versions.handIn(task, send))) {
      if (this.state.getState().conflict) return;
      // The fix comes back as the draft, so it must reach the server first.
      if (await this.versions.mayLeave()) await this.showOvertaken(id);
      return;
    }
    this.worklog.forget();
    const status = verdict?.verdict === "rejected" ? "rejected" : "done";
    this.state.setState({ save: SAVED, finished: { id, status } });
    await this.advance({ finished: true });
  }

  private async advance({ finished = false } = {}): Promise<void> {
    const { task: before } = this.state.getState();
    this.state.setState({ activity: "opening" });
    try {
      const resume = !finished || (this.leftDraft && !this.reviewing);
      const task = await this.activities.persist(
        async () =>
          (finished ? null : await this.frames.withUnsentEdits()) ?? this.frames.next({ resume }),
      );
      this.leftDraft = false;
      if (task) await this.show(task, { inRun: finished });
      else this.clear({ exhausted: true });
      if (!finished && before?.frame.id !== task?.frame.id) this.frames.release(before);
    } catch (error) {
      // What is on screen has been submitted or skipped, and can no longer be edited as it is.
      if (finished) this.clear({ exhausted: false });
      throw error;
    }
  }

  private async show(opened: Task, { inRun = false } = {}): Promise<void> {
    const [picture, { task, mine, leftover }] = await Promise.all([
      this.activities.persist(() => this.pictures.get(opened.frame)),
      this.activities.persist(() => recover(opened, this.server, this.local)),
    ]);
    const trail = this.leaveFrame();
    const content = contentOf(task);
    loadFrame(this.editor, { ...content, items: mine ?? content.items });
    this.worklog.open(task.frame);
    if (!mine) this.versions.attach(task);
    this.state.setState({
      task,
      picture,
      trail: trail.at(-1) === task.frame.id ? trail.slice(0, -1) : trail,
      exhausted: false,
      save: task.draft ? SAVED : UNTOUCHED,
      conflict: mine && { theirs: task, submitting: false, leftover },
      heldBy: task.frame.held_by,
      overtaken: false,
    });
    setTimeout(() => void this.lookAhead(task, inRun), DRAWING_MS);
  }

  /** Readies the next frame's picture and, for someone who is working down the queue, its task. */
  private async lookAhead(task: Task, inRun: boolean): Promise<void> {
    const { task: shown, save, activity } = this.state.getState();
    if (!task.upcoming_media || shown !== task) return;
    // In a scene, the next frame's boxes are made from what is submitted on this one.
    const dependsOnThis = task.frame.scene !== null || (this.learnsFast && save !== UNTOUCHED);
    const working = inRun && !activity && this.active && !document.hidden;
    const spare =
      working && !dependsOnThis && this.frames instanceof LabelQueue
        ? await this.frames.reserveAfter(task)
        : null;
    if (!spare) return this.pictures.prefetch(task.upcoming_media, task.upcoming_photos);
    this.pictures.get(spare.frame).catch(() => undefined);
    // The frame on screen may itself have been leased a while ago, and must stay the latest.
    await this.renewLease();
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
    this.versions.detach();
    this.worklog.close();
    const { task, trail } = this.state.getState();
    return task ? [...trail, task.frame.id] : trail;
  }
}
