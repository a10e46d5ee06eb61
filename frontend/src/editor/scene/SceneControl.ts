import { v4 as uuid } from "uuid";
import { createStore } from "zustand/vanilla";

import type { Schemas } from "../../api/client";
import type { Item } from "../model/item";
import { sameShape, shapeFromBox } from "../model/shape";
import { select, soleSelected, type EditorState } from "../model/store";
import { giveTrack, placeKeyframe, toggleKeyframe } from "../model/tracks";
import { asApiError } from "../session/retry";
import type { Session } from "../session/Session";
import type { SessionState } from "../session/state";
import { calls, type LaneEntry, type Outline, type TrackEdit } from "./calls";
import { Player } from "./Player";

export type TrackDialog = TrackEdit["kind"];

export interface SceneState {
  /** Null until that of the open frame's scene has loaded. */
  readonly outline: Outline | null;
  /** The object whose track the timeline shows, as last seen. It outlasts a change of frame. */
  readonly followed: Item | null;
  readonly lane: ReadonlyMap<number, LaneEntry>;
  /** The track followed before, which a new object is most likely to continue. */
  readonly earlierTrack: number | null;
  readonly dialog: TrackDialog | null;
}

const NO_SCENE: SceneState = {
  outline: null,
  followed: null,
  lane: new Map(),
  earlierTrack: null,
  dialog: null,
};
/** Other people's work, and frames pushed since, show up within this time. */
const REFRESH_MS = 30_000;
/** A scene of more frames than this costs too much to ask for unprompted. */
const REFRESHED_UP_TO = 20_000;

/** Keeps the timeline in step with the session, and carries out what is done to tracks. */
export class SceneControl {
  readonly state = createStore<SceneState>(() => NO_SCENE);
  readonly player: Player;
  /** The frame on screen has been submitted or skipped, and the next is on its way. */
  private advancing = false;

  constructor(private readonly session: Session) {
    this.player = new Player(session, () => this.state.getState().outline?.frame_ids ?? []);
  }

  private get frame() {
    return this.session.state.getState().task?.frame;
  }

  get track(): number | null {
    return this.state.getState().followed?.track ?? null;
  }

  /** The open frame's place in its scene, or -1. */
  get step(): number {
    return this.state.getState().outline?.frame_ids.indexOf(this.frame?.id ?? -1) ?? -1;
  }

  /** Returns the function that stops it. */
  start(): () => void {
    const stops = [
      this.session.state.subscribe((state, before) => this.onSession(state, before)),
      this.session.editor.subscribe((state, before) => this.onEditor(state, before)),
    ];
    const refresh = () => {
      const length = this.state.getState().outline?.frame_ids.length ?? 0;
      if (!document.hidden && length <= REFRESHED_UP_TO) void this.loadOutline();
    };
    const timer = setInterval(refresh, REFRESH_MS);
    void this.loadOutline();
    return () => {
      stops.forEach((stop) => stop());
      clearInterval(timer);
      this.player.leave();
    };
  }

  playOrPause(): Promise<void> | void {
    if (this.player.watching) return this.player.land();
    if (this.step >= 0) return this.player.play(this.step);
  }

  /** The track's first and last frames count, as they do for interpolation. */
  goToKeyframe(direction: 1 | -1): Promise<void> | void {
    const { lane, outline } = this.state.getState();
    const steps = new Map(outline?.frame_ids.map((id, step) => [id, step]));
    const here = this.step;
    const keys = [...lane.values()]
      .filter(({ keyframe }, index) => keyframe || index === 0 || index === lane.size - 1)
      .filter(({ frame_id }) => direction * ((steps.get(frame_id) ?? here) - here) > 0);
    const target = keys.at(direction === 1 ? 0 : -1);
    if (target) return this.session.open(target.frame_id);
  }

  /** Where the followed track has no box, it gets one to adjust. */
  async toggleKeyframe(): Promise<void> {
    const { editor } = this.session;
    const item = soleSelected(editor.getState());
    const { followed } = this.state.getState();
    if (!this.frame?.scene || item?.ignore) return;
    if (!item) return void (followed && placeKeyframe(editor, followed));
    if (item.track != null) return toggleKeyframe(editor, item.id);
    const { id } = this.frame;
    try {
      const { track } = await calls.reserveTrack(id);
      if (id === this.frame?.id) giveTrack(editor, item.id, track);
    } catch (error) {
      this.session.state.setState({ trouble: asApiError(error) });
    }
  }

  /** Merging needs a selected object; so do class and size, which are taken from it. */
  offers(dialog: TrackDialog): boolean {
    const item = soleSelected(this.session.editor.getState());
    if (!this.frame?.scene || this.session.state.getState().conflict || item?.ignore) return false;
    if (dialog === "merge") return item !== null;
    return this.track !== null && (item !== null || dialog === "split" || dialog === "interpolate");
  }

  ask(dialog: TrackDialog | null): void {
    if (dialog === null || this.offers(dialog)) this.state.setState({ dialog });
  }

  async preview(edit: TrackEdit): Promise<Schemas["EditPreview"]> {
    // The server knows a track from what is saved, and a split may begin at a box that is not yet.
    const { id, revision } = await this.session.saveFrame({ evenUntouched: edit.kind === "split" });
    return calls.preview(id, { base_revision: revision, edit });
  }

  async apply(edit: TrackEdit, confirmation: string): Promise<void> {
    const editId = uuid();
    const done = await this.session.changeOnServer(({ id, revision }) =>
      calls.edit(id, editId, { base_revision: revision, edit, confirmation }),
    );
    const { followed } = this.state.getState();
    if (done && followed) this.follow({ ...followed, track: done.track });
    this.selectFollowed();
    this.ask(null);
    await Promise.all([this.loadLane(), this.loadOutline()]);
  }

  private onSession(state: SessionState, before: SessionState): void {
    const { task, finished, save, conflict } = state;
    if (finished && finished !== before.finished) {
      this.advancing = true;
      this.setStatus(finished.id, finished.status);
    }
    if (conflict && !before.conflict) this.state.setState({ dialog: null });
    if (task !== before.task || (conflict && !before.conflict)) this.player.leave();
    if (task === before.task) {
      const started = save !== before.save && save.status.kind === "saved" && !state.activity;
      if (started && task && !task.frame.revision) this.setStatus(task.frame.id, "started");
      return;
    }
    const advanced = this.advancing;
    this.advancing = false;
    if (task?.frame.scene !== before.task?.frame.scene) this.state.setState(NO_SCENE);
    if (!task?.frame.scene) return;
    if (this.step < 0) void this.loadOutline();
    this.setStatus(task.frame.id, task.frame.status);
    void this.loadLane();
    // After a submission the whole next frame wants a look, not one object in it.
    if (advanced) return void (finished && this.followSubmitted(finished.id));
    this.selectFollowed();
    if (task.frame.next_id !== null) void this.prefetch(task.frame.next_id);
  }

  private onEditor(state: EditorState, before: EditorState): void {
    const changed = state.selection !== before.selection || state.items !== before.items;
    if (!changed || state.evidence !== before.evidence || !state.scene) return;
    const item = soleSelected(state);
    // Deleting a track's box on one frame leaves the track in view.
    if (item || state.items === before.items) this.follow(item?.ignore ? null : item);
  }

  private follow(item: Item | null): void {
    const before = this.track;
    this.state.setState({ followed: item });
    if (this.track === before) return;
    this.state.setState({ lane: new Map(), ...(before !== null && { earlierTrack: before }) });
    this.session.editor.setState({ followedTrack: this.track });
    void this.loadLane();
  }

  /** An object that had no track has been given one on the frame just left. */
  private async followSubmitted(frameId: number): Promise<void> {
    const { followed } = this.state.getState();
    if (!followed || followed.track != null) return;
    this.follow(null);
    const [left] = await calls.frames(frameId, 1).catch(() => []);
    const track = left?.boxes.find(({ box }) =>
      sameShape(shapeFromBox(box), followed.shape),
    )?.track;
    if (track != null && !this.state.getState().followed) this.follow({ ...followed, track });
  }

  private selectFollowed(): void {
    const { editor } = this.session;
    const item = editor.getState().items.find(({ track }) => track != null && track === this.track);
    if (item) select(editor, [item.id]);
    else if (this.track === null) this.follow(null);
  }

  private setStatus(frameId: number, status: Schemas["FrameStatus"]): void {
    const { outline } = this.state.getState();
    const step = outline?.frame_ids.indexOf(frameId) ?? -1;
    if (!outline || step < 0 || outline.statuses[step] === status) return;
    this.state.setState({ outline: { ...outline, statuses: outline.statuses.with(step, status) } });
  }

  // What these three fail to load is asked for again with the next frame.
  private async loadOutline(): Promise<void> {
    if (!this.frame?.scene) return;
    const outline = await calls.outline(this.frame.id).catch(() => null);
    if (outline?.name === this.frame?.scene) this.state.setState({ outline });
  }

  private async loadLane(): Promise<void> {
    const { frame, track } = this;
    if (!frame || track === null) return;
    const lane = await calls.lane(frame.id, track).catch(() => null);
    if (!lane || track !== this.track || frame !== this.frame) return;
    this.state.setState({ lane: new Map(lane.map((entry) => [entry.frame_id, entry])) });
  }

  private async prefetch(frameId: number): Promise<void> {
    const [next] = await calls.frames(frameId, 1).catch(() => []);
    if (next) await this.session.pictures.get(next).catch(() => null);
  }
}
