import { v4 as uuid } from "uuid";

import type { ApiError } from "../../api/client";
import type { Item } from "../model/item";
import type { LocalDraft, LocalDrafts } from "./localDrafts";
import { asApiError, retryDelay } from "./retry";
import type { Server } from "./server";
import { wireFromItem, type Task } from "./wire";

export type SaveStatus =
  | { readonly kind: "untouched" | "saving" | "saved" }
  | { readonly kind: "failing"; readonly error: ApiError };

export interface SaveState {
  readonly status: SaveStatus;
  /** An edit is neither on the server nor in the browser's storage. */
  readonly atRisk: boolean;
}

/** Edits within this many milliseconds share one request. */
const GATHER_MS = 400;

/** Keeps one frame's edits: in the browser at once, and on the server shortly after. */
export class DraftSaver {
  private readonly writer = uuid();
  private sequence = 0;
  private version: number;
  private unsent: LocalDraft | null = null;
  private keptLocally = true;
  private sending: Promise<void> | null = null;
  private timer: ReturnType<typeof setTimeout> | undefined;
  private failures = 0;
  private paused = false;

  constructor(
    private readonly task: Task,
    private readonly server: Pick<Server, "saveDraft">,
    private readonly local: LocalDrafts,
    private readonly onChange: (state: SaveState) => void,
  ) {
    this.version = task.draft?.version ?? 0;
  }

  get pending(): boolean {
    return this.unsent !== null;
  }

  get atRisk(): boolean {
    return this.pending && !this.keptLocally;
  }

  /** Lets the server tell this tab's draft from another's. */
  get lineage() {
    return { base_version: this.version, writer: this.writer };
  }

  save(items: readonly Item[]): void {
    const { frame } = this.task;
    this.keep({
      frameId: frame.id,
      media: frame.media,
      savedAt: Date.now(),
      request: {
        base_revision: frame.revision,
        ...this.lineage,
        sequence: ++this.sequence,
        objects: items.map(wireFromItem),
      },
    });
    if (this.failures === 0) this.report({ kind: "saving" });
    this.schedule(GATHER_MS);
  }

  /** Tries at once to send what is unsent. A failure is reported, not thrown. */
  async flush(): Promise<void> {
    while (this.sending) await this.sending;
    clearTimeout(this.timer);
    this.timer = undefined;
    if (!this.unsent || this.paused) return;
    this.sending = this.send(this.unsent).finally(() => (this.sending = null));
    await this.sending;
  }

  /** Stops sending and reporting. What is unsent stays in the browser's storage. */
  pause(): void {
    this.paused = true;
  }

  resume(): void {
    this.paused = false;
    if (this.unsent) void this.flush();
    else if (this.sequence) this.report({ kind: "saved" });
  }

  /** Ends for good, because the edits were submitted or handed to another saver. */
  discard(): void {
    this.pause();
    if (this.unsent) this.local.remove(this.unsent);
    this.unsent = null;
  }

  private keep(draft: LocalDraft): void {
    this.unsent = draft;
    this.keptLocally = this.local.put(draft);
  }

  private schedule(delay: number): void {
    this.timer ??= setTimeout(() => void this.flush(), delay);
  }

  private async send(draft: LocalDraft): Promise<void> {
    try {
      this.version = (await this.server.saveDraft(draft.frameId, draft.request)).version;
    } catch (thrown) {
      const error = asApiError(thrown);
      this.failures++;
      // A login renewed in another tab also ends the failure.
      if (error.transient || error.status === 401) this.schedule(retryDelay(this.failures));
      return this.report({ kind: "failing", error });
    }
    this.failures = 0;
    this.local.remove(draft);
    const later = this.unsent === draft ? null : this.unsent;
    if (later) this.keep({ ...later, request: { ...later.request, base_version: this.version } });
    else this.unsent = null;
    this.report({ kind: later ? "saving" : "saved" });
  }

  private report(status: SaveStatus): void {
    if (!this.paused) this.onChange({ status, atRisk: this.atRisk });
  }
}
