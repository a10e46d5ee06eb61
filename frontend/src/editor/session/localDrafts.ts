import type { DraftRequest } from "./wire";

/** A draft that the server has not acknowledged, kept as the request that would save it. */
export interface LocalDraft {
  readonly frameId: number;
  /** Tells this frame from one with the same id on a server that ran at this address before. */
  readonly media: string;
  readonly savedAt: number;
  readonly request: DraftRequest;
}

/** One person's unsent drafts in one project. Each tab has its own, so none overwrites another. */
export class LocalDrafts {
  private readonly prefix: string;

  constructor(
    private readonly storage: Storage,
    userId: number,
    projectId: number,
  ) {
    this.prefix = `fuselabel:draft:${userId}:${projectId}:`;
  }

  /** Says whether it was stored: the browser's storage may be full. */
  put(draft: LocalDraft): boolean {
    try {
      this.storage.setItem(this.key(draft), JSON.stringify(draft));
      return true;
    } catch {
      return false;
    }
  }

  /** Removes the draft, unless its tab has replaced it with a later one. */
  remove(draft: LocalDraft): void {
    const stored = this.read(this.key(draft));
    if (stored && stored.request.sequence <= draft.request.sequence) {
      this.storage.removeItem(this.key(draft));
    }
  }

  /** Oldest first. */
  all(): LocalDraft[] {
    return Array.from({ length: this.storage.length }, (_, index) => this.storage.key(index) ?? "")
      .flatMap((key) => (key.startsWith(this.prefix) && this.read(key)) || [])
      .sort((a, b) => a.savedAt - b.savedAt);
  }

  private key({ frameId, request }: LocalDraft): string {
    return `${this.prefix}${frameId}:${request.writer}`;
  }

  private read(key: string): LocalDraft | null {
    return JSON.parse(this.storage.getItem(key) ?? "null") as LocalDraft | null;
  }
}
