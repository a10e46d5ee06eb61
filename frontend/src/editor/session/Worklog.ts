import type { EditorStore } from "../model/store";
import type { Task } from "./wire";

/** A longer spell without a key or the mouse counts for this much. */
const IDLE_MS = 30_000;
/** An object that was selected for less has only been passed. */
const LOOK_MS = 300;
const KEEP_EVERY_MS = 2_000;
/** Besides those with comments, which are never dropped. */
const KEPT_FRAMES = 100;

type Frame = Pick<Task["frame"], "id" | "media">;

interface Entry {
  readonly frameId: number;
  /** Tells this frame from one with the same id on a server that ran at this address before. */
  readonly media: string;
  readonly ms: number;
  readonly lookedAt: readonly string[];
  readonly comments: readonly (readonly [string, string])[];
}

/** By storage key and frame: what a full storage refused. It lasts as long as the tab. */
const refused = new Map<string, Map<number, Entry>>();

/**
 * What one person did on a frame besides editing: the time spent, the objects looked at, and a
 * reviewer's unsent comments. The browser keeps it until the frame is handed in.
 */
export class Worklog {
  private frame: Frame | null = null;
  private ms = 0;
  private looks = new Map<string, number>();
  /** When the person last did something; null while the tab is hidden. */
  private last: number | null = null;
  private keptAt = 0;
  private readonly unwritten: Map<number, Entry>;

  constructor(
    private readonly storage: Storage,
    private readonly key: string,
    private readonly editor: EditorStore,
    private readonly clock = () => performance.now(),
  ) {
    this.unwritten = refused.get(key) ?? new Map<number, Entry>();
    refused.set(key, this.unwritten);
    editor.subscribe(({ selection, comments }, before) => {
      if (selection !== before.selection && this.last !== null) this.count(before.selection);
      if (comments !== before.comments) this.keep([...comments]);
    });
  }

  /** Some comments, on this frame or another, are only in memory: the browser's storage is full. */
  get atRisk(): boolean {
    return [...this.unwritten.values()].some(({ comments }) => comments.length);
  }

  /** Takes up the frame that the editor has just loaded, where it was left. */
  open(frame: Frame): void {
    const kept = this.find(frame);
    if (kept?.comments.length) this.editor.setState({ comments: new Map(kept.comments) });
    this.frame = frame;
    this.ms = kept?.ms ?? 0;
    this.looks = new Map(kept?.lookedAt.map((id) => [id, LOOK_MS]));
    if (this.last !== null) this.last = this.clock();
  }

  /** The person did something. */
  touch(): void {
    this.count(this.editor.getState().selection);
    if (this.clock() - this.keptAt > KEEP_EVERY_MS) this.keep();
  }

  pause(): void {
    if (this.last !== null) this.count(this.editor.getState().selection);
    this.last = null;
    this.keep();
  }

  /** Leaves the frame for now. */
  close(): void {
    this.keep();
    this.frame = null;
  }

  /** Leaves the frame for good. */
  forget(): void {
    if (!this.frame) return;
    const { id } = this.frame;
    this.unwritten.delete(id);
    this.write(this.stored().filter(({ frameId }) => frameId !== id));
    this.frame = null;
  }

  summary() {
    this.touch();
    return { active_seconds: Math.round(this.ms / 100) / 10, looked_at: this.lookedAt() };
  }

  private count(selection: ReadonlySet<string>): void {
    const now = this.clock();
    const spent = Math.min(now - (this.last ?? now), IDLE_MS);
    this.last = now;
    this.ms += spent;
    if (selection.size !== 1) return;
    for (const id of selection) this.looks.set(id, (this.looks.get(id) ?? 0) + spent);
  }

  private lookedAt(): string[] {
    return [...this.looks].filter(([, ms]) => ms >= LOOK_MS).map(([id]) => id);
  }

  /** Unless they were typed just now, the comments stay as they are: another tab may have more. */
  private keep(typed?: Entry["comments"]): void {
    if (!this.frame) return;
    this.keptAt = this.clock();
    const { id: frameId, media } = this.frame;
    const comments = typed ?? this.find(this.frame)?.comments ?? [];
    const entry = { frameId, media, ms: this.ms, lookedAt: this.lookedAt(), comments };
    const worthKeeping = (one: Entry, age: number) => age < KEPT_FRAMES || one.comments.length;
    if (this.write([entry, ...this.others()].filter(worthKeeping))) this.unwritten.clear();
    else if (typed || this.unwritten.has(frameId)) this.unwritten.set(frameId, entry);
  }

  private find({ id, media }: Frame): Entry | undefined {
    return this.read().find((one) => one.frameId === id && one.media === media);
  }

  private others(): Entry[] {
    return this.read().filter(({ frameId }) => frameId !== this.frame?.id);
  }

  private read(): Entry[] {
    const current = this.stored().filter(({ frameId }) => !this.unwritten.has(frameId));
    return [...this.unwritten.values(), ...current];
  }

  private stored(): Entry[] {
    return JSON.parse(this.storage.getItem(this.key) ?? "[]") as Entry[];
  }

  private write(entries: readonly Entry[]): boolean {
    try {
      this.storage.setItem(this.key, JSON.stringify(entries));
      return true;
    } catch {
      return false;
    }
  }
}
