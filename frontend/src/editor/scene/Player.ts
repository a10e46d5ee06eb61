import { createStore } from "zustand/vanilla";

import type { Item } from "../model/item";
import { shapeFromBox } from "../model/shape";
import type { Picture } from "../session/Pictures";
import { asApiError } from "../session/retry";
import type { Session } from "../session/Session";
import { calls, type PlayedFrame } from "./calls";

export interface PlayerState {
  /** The step being watched, while the frame that is open waits behind it. */
  readonly cursor: number | null;
  readonly shown: { readonly name: string; readonly picture: Picture } | null;
  readonly playing: boolean;
  readonly speed: number;
}

const BATCH = 40;
const KEPT_BATCHES = 6;
const PICTURES_AHEAD = 2;
/** For frames without timestamps, and the slowest for those with them. */
const USUAL_SECONDS = 0.1;
const LONGEST_SECONDS = 0.5;

function itemsOf({ boxes }: PlayedFrame): Item[] {
  return boxes.map(({ class_id, box, track }, index) => ({
    id: `played ${index}`,
    classId: class_id,
    shape: shapeFromBox(box),
    track,
    ignore: false,
    attributes: {},
    confirmed: false,
  }));
}

function secondsBetween({ timestamp: from }: PlayedFrame, { timestamp: to }: PlayedFrame): number {
  return from !== null && to !== null && to > from
    ? Math.min(to - from, LONGEST_SECONDS)
    : USUAL_SECONDS;
}

/** Plays and scrubs a scene. No frame is leased until the person stops on it. */
export class Player {
  readonly state = createStore<PlayerState>(() => ({
    cursor: null,
    shown: null,
    playing: false,
    speed: 1,
  }));

  private readonly batches = new Map<number, Promise<PlayedFrame[]>>();
  /** Taken when watching begins, so that steps mean the same frames throughout. */
  private frameIds: readonly number[] = [];
  /** Rises when watching ends or playing stops, which ends the loop under way. */
  private turn = 0;
  private seeking = false;
  private landing = false;

  constructor(
    private readonly session: Session,
    private readonly currentFrameIds: () => readonly number[],
  ) {}

  get watching(): boolean {
    return this.state.getState().cursor !== null;
  }

  /** From the last frame, it starts again at the first. */
  async play(from: number): Promise<void> {
    if (!this.begin(from)) return;
    const turn = ++this.turn;
    this.state.setState({ playing: true });
    await this.reporting(async () => {
      const last = this.frameIds.length - 1;
      let due = performance.now();
      for (let step = from < last ? from : 0; step <= last; step++) {
        const frame = await this.show(step, turn);
        if (turn !== this.turn) return;
        this.state.setState({ cursor: step });
        if (step === last) break;
        const ahead = await this.fetchAhead(step);
        const wait =
          (1000 * secondsBetween(frame, ahead[0] ?? frame)) / this.state.getState().speed;
        // A slow network slows the playing down; no frame is left out to catch up.
        due = Math.max(due + wait, performance.now());
        await new Promise((resolve) => setTimeout(resolve, due - performance.now()));
      }
      await this.land();
    });
  }

  /** Steps that the pointer has left before they have loaded are passed over. */
  async seek(step: number): Promise<void> {
    if (!this.begin(step)) return;
    if (this.state.getState().playing) this.turn++;
    this.state.setState({ cursor: step, playing: false });
    if (this.seeking) return;
    this.seeking = true;
    const { turn } = this;
    await this.reporting(async () => {
      let shown = null;
      for (let wanted; (wanted = this.state.getState().cursor) !== shown; shown = wanted) {
        if (wanted === null || turn !== this.turn) return;
        await this.show(wanted, turn);
      }
    });
    this.seeking = false;
  }

  /** Opens the frame that is being watched. */
  async land(): Promise<void> {
    const frameId = this.frameIds[this.state.getState().cursor ?? -1];
    if (frameId === undefined || this.landing) return;
    this.turn++;
    this.landing = true;
    this.state.setState({ playing: false });
    await this.session.open(frameId);
    this.landing = false;
    this.leave();
  }

  /** Goes back to the frame that is open. */
  leave(): void {
    if (!this.watching) return;
    this.turn++;
    const { activity, conflict } = this.session.state.getState();
    this.state.setState({ cursor: null, shown: null, playing: false });
    this.session.editor.setState({ compared: null, frozen: Boolean(activity ?? conflict) });
  }

  private begin(step: number): boolean {
    const { activity, conflict } = this.session.state.getState();
    if (activity || conflict || this.landing) return false;
    if (!this.watching) {
      this.batches.clear();
      this.frameIds = this.currentFrameIds();
      this.state.setState({ cursor: step });
      this.session.editor.setState({ frozen: true, tool: "select", hovered: null });
    }
    return true;
  }

  private async reporting(work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      this.leave();
      this.session.state.setState({ trouble: asApiError(error) });
    }
  }

  private async show(step: number, turn: number): Promise<PlayedFrame> {
    const frame = await this.frameAt(step);
    const picture = await this.session.pictures.get(frame);
    if (turn === this.turn) {
      this.session.editor.setState({ compared: itemsOf(frame) });
      this.state.setState({ shown: { name: frame.name, picture } });
    }
    return frame;
  }

  private async fetchAhead(step: number): Promise<PlayedFrame[]> {
    const last = this.frameIds.length - 1;
    this.frameAt(Math.min(step + BATCH / 2, last)).catch(() => undefined);
    const count = Math.min(PICTURES_AHEAD, last - step);
    const ahead = await Promise.all(
      Array.from({ length: count }, (_, n) => this.frameAt(step + 1 + n)),
    );
    for (const frame of ahead) this.session.pictures.get(frame).catch(() => undefined);
    return ahead;
  }

  private async frameAt(step: number): Promise<PlayedFrame> {
    const first = step - (step % BATCH);
    const fetch = (at: number, count: number) => calls.frames(this.frameIds[at]!, count);
    const batch = this.batches.get(first) ?? this.session.flush().then(() => fetch(first, BATCH));
    this.batches.set(first, batch);
    for (const old of [...this.batches.keys()].slice(0, -KEPT_BATCHES)) this.batches.delete(old);
    // Frames pushed meanwhile may have shifted it out of its batch.
    const found = (await batch).find(({ id }) => id === this.frameIds[step]);
    return found ?? (await fetch(step, 1))[0]!;
  }
}
