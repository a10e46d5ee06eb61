import type { Server } from "./server";

/** The previous, the current and the next photo, and one to spare. */
const KEPT = 4;

/** Decoded photos, so that the next frame appears without a wait. */
export class Photos {
  private readonly recent = new Map<string, Promise<ImageBitmap | null>>();

  constructor(private readonly server: Pick<Server, "photo">) {}

  get(media: string): Promise<ImageBitmap | null> {
    const photo = this.recent.get(media) ?? this.server.photo(media);
    photo.catch(() => this.recent.delete(media));
    this.recent.delete(media);
    this.recent.set(media, photo);
    for (const oldest of [...this.recent.keys()].slice(0, -KEPT)) this.recent.delete(oldest);
    return photo;
  }
}
