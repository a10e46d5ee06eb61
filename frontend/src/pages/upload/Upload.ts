import { api, ApiError, unwrap } from "../../api/client";
import type { Server } from "./DroppedFolder";
import { inNaturalOrder, objection, type Kind, type Photo } from "./pick";

// A browser opens six connections to a server, and the editor needs some of them.
const PARALLEL_FILES = 3;
const LARGEST_BATCH = 64;
const TRIES = 3;
const PAUSE_MS = 1000;
const PUSH_TIMEOUT_MS = 60_000;
const GATHER_MS = 150;
const REPORT_MS = 250;

export interface Failure extends Photo {
  cause: string;
  /** False where the file itself was refused, so that sending it again would change nothing. */
  retryable: boolean;
}

export interface UploadState {
  kind: Kind;
  running: boolean;
  total: number;
  added: number;
  /** Already in the project, with the same name and content. */
  unchanged: number;
  /** Videos that have become scenes. */
  videos: number;
  failures: readonly Failure[];
  /** Why the upload is waiting. It goes on by itself when the cause has passed. */
  obstacle: string | null;
}

interface Entry extends Photo {
  /** Undefined until the file has been sent; null if that failed, or it was a video. */
  media?: string | null;
  /** What the project calls it. */
  place?: Pick<Photo, "name" | "scene">;
}

export const settled = (state: UploadState) =>
  state.added + state.unchanged + state.videos + state.failures.length;

const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

const binary = (content: ArrayBuffer | File) => ({
  headers: { "Content-Type": "application/octet-stream" },
  // The schema calls a binary body a string.
  body: content as unknown as string,
  bodySerializer: (body: unknown) => body,
});

/** Sends a project's files a few at a time, and adds them as frames in the order given. */
export class Upload {
  private readonly entries: Entry[] = [];
  private nextToSend = 0;
  private nextToPush = 0;
  private senders = 0;
  private pushing = false;
  private failures: Failure[] = [];
  private readonly counts = { total: 0, added: 0, unchanged: 0, videos: 0 };
  private obstacle: string | null = null;
  private stopper = new AbortController();
  private reportTimer?: ReturnType<typeof setTimeout>;

  constructor(
    private readonly projectId: number,
    private readonly kind: Kind,
    private readonly onChange: (state: UploadState) => void,
  ) {}

  get running(): boolean {
    return this.nextToPush < this.entries.length;
  }

  /** A file that is given again, perhaps repaired, takes the place of its failure. */
  add(photos: readonly Photo[]): void {
    const names = new Set(photos.map(({ name }) => name));
    const remaining = this.failures.filter(({ name }) => !names.has(name));
    this.counts.total += photos.length - (this.failures.length - remaining.length);
    this.failures = remaining;
    for (const photo of photos) this.entries.push({ ...photo, media: undefined });
    if (this.stopper.signal.aborted) this.stopper = new AbortController();
    for (let free = PARALLEL_FILES - this.senders; free > 0; free--) void this.sendFiles();
    this.report();
  }

  retry(): void {
    this.add(inNaturalOrder(this.failures.filter((failure) => failure.retryable)));
  }

  /** The frames added so far stay. The other files are listed as failed, and can be retried. */
  stop(): void {
    this.stopper.abort(new Error("the upload was stopped"));
  }

  private async sendFiles(): Promise<void> {
    this.senders++;
    for (let entry; (entry = this.entries[this.nextToSend]);) {
      this.nextToSend++;
      entry.media = await this.send(entry);
      void this.pushFrames();
    }
    this.senders--;
  }

  private async send(photo: Entry): Promise<string | null> {
    const { file, rate, folder } = photo;
    const cause = objection(photo, this.kind);
    if (cause) {
      this.failures.push({ ...photo, cause, retryable: false });
      return null;
    }
    try {
      this.stopper.signal.throwIfAborted();
      // To fetch, a file that has been moved or deleted looks like a lost connection.
      const content = await (rate ? file!.slice(0, 1) : file!).arrayBuffer().catch(() => {
        throw new Error("the file cannot be read; it may have been moved or changed");
      });
      const { name, scene } = folder ? await folder.place(photo, this.server) : photo;
      photo.place = { name, scene };
      if (!rate) return await this.store(photo.name, content);
      await this.sendVideo(photo, name, rate);
      return null;
    } catch (error) {
      this.fail(photo, error as Error);
      return null;
    }
  }

  private async store(name: string, content: ArrayBuffer | File): Promise<string> {
    const stored = await this.patiently((signal) =>
      unwrap(api.POST("/api/media", { params: { query: { name } }, ...binary(content), signal })),
    );
    return stored.id;
  }

  private readonly server: Server = {
    framesNamed: async (names) => {
      const params = { path: { project_id: this.projectId } };
      const known = await this.patiently((signal) =>
        unwrap(
          api.POST("/api/projects/{project_id}/files/known", { params, body: { names }, signal }),
        ),
      );
      return known.frames;
    },
    mediaOf: async ({ name, file }) => file && this.store(name, file).catch(() => null),
  };

  private async sendVideo(video: Photo, name: string, rate: number): Promise<void> {
    const params = { path: { project_id: this.projectId }, query: { name, rate } };
    const { errors } = await this.patiently((signal) =>
      unwrap(
        api.POST("/api/projects/{project_id}/videos", { params, ...binary(video.file!), signal }),
      ),
    );
    if (errors[0]) this.failures.push({ ...video, cause: errors[0].message, retryable: false });
    else this.counts.videos++;
  }

  /** Pushes whatever is ready behind the last frame pushed, so the first goes at once. */
  private async pushFrames(): Promise<void> {
    if (this.pushing) return;
    this.pushing = true;
    for (let batch; (batch = this.readyBatch()).length; this.nextToPush += batch.length) {
      await this.push(batch.filter((entry) => entry.media));
      this.reportTimer ??= setTimeout(() => this.report(), REPORT_MS);
      const moreToCome = this.nextToPush + batch.length < this.entries.length;
      if (moreToCome && batch.length < LARGEST_BATCH) await sleep(GATHER_MS);
    }
    this.pushing = false;
    if (!this.running) this.report();
  }

  private readyBatch(): Entry[] {
    const batch = this.entries.slice(this.nextToPush, this.nextToPush + LARGEST_BATCH);
    const unsent = batch.findIndex((entry) => entry.media === undefined);
    return unsent < 0 ? batch : batch.slice(0, unsent);
  }

  private async push(batch: Entry[]): Promise<void> {
    if (!batch.length) return;
    const body = {
      frames: batch.map(({ place, media, index }) => ({ ...place!, media: media!, index })),
    };
    const params = { path: { project_id: this.projectId } };
    try {
      const { created, unchanged, errors } = await this.patiently(() =>
        unwrap(
          api.POST("/api/projects/{project_id}/frames", {
            params,
            body,
            signal: AbortSignal.timeout(PUSH_TIMEOUT_MS),
          }),
        ),
      );
      this.counts.added += created;
      this.counts.unchanged += unchanged;
      for (const { name, message } of errors) {
        const photo = batch.findLast(
          (entry) => entry.place!.name.normalize() === name.normalize(),
        )!;
        this.failures.push({ ...photo, cause: message, retryable: false });
      }
    } catch (error) {
      for (const entry of batch) this.fail(entry, error as Error);
      if (error instanceof ApiError && error.status === 404) this.stop();
    }
  }

  private fail(photo: Photo, error: Error): void {
    const retryable = !(error instanceof ApiError) || error.transient;
    const cause = error.message.replace(`${photo.name.normalize()}: `, "");
    this.failures.push({ ...photo, cause, retryable });
  }

  /** Waits out a lost connection or sign-in. A call that fails on a working server fails alone. */
  private async patiently<T>(call: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const { signal } = this.stopper;
    for (let tries = 1; ; tries++) {
      signal.throwIfAborted();
      try {
        return await call(signal);
      } catch (error) {
        signal.throwIfAborted();
        const mayPass = error instanceof ApiError && (error.transient || error.status === 401);
        if (!mayPass) throw error;
        if (await this.waitForServer(signal)) tries = 0;
        else if (tries === TRIES) throw error;
        else await sleep(PAUSE_MS / 2);
      }
    }
  }

  /** Returns whether there was anything to wait for. */
  private async waitForServer(signal: AbortSignal): Promise<boolean> {
    for (let waited = false; ; waited = true) {
      this.obstacle = await unwrap(api.GET("/api/session", { signal })).then(
        () => null,
        (error: ApiError) => (error.status === 401 ? "You are signed out." : error.message),
      );
      if (signal.aborted) this.obstacle = null;
      this.report();
      if (!this.obstacle) return waited;
      await sleep(PAUSE_MS);
    }
  }

  private report(): void {
    clearTimeout(this.reportTimer);
    this.reportTimer = undefined;
    const { counts, kind, running, obstacle } = this;
    this.onChange({ ...counts, kind, running, obstacle, failures: [...this.failures] });
  }
}
