import type { Schemas } from "../../api/client";
import { readScan, type Scan } from "../lidar/scan";
import { asApiError } from "./retry";
import type { Server } from "./server";

export type ProjectKind = Schemas["ProjectOut"]["kind"];
export type FrameFiles = Pick<
  Schemas["TaskFrame"],
  "id" | "media" | "width" | "height" | "cameras"
>;

/** All that a stage draws under the objects. A file that is missing or damaged is null. */
export interface Picture {
  readonly frame: FrameFiles;
  readonly photo: ImageBitmap | null;
  readonly scan: Scan | null;
  /** In the order of the frame's cameras. */
  readonly cameraPhotos: readonly (ImageBitmap | null)[];
  /** Why the server could not give the photo or the scan. */
  readonly problem?: string;
}

/** The previous, the current and the next frame, and one to spare. */
const KEPT_FRAMES = 4;

class Recent<T> {
  private readonly files = new Map<string, Promise<T | null>>();

  readonly problems = new Map<string, string>();

  constructor(private readonly load: (media: string) => Promise<T | null>) {}

  async get(media: string, kept: number): Promise<T | null> {
    const file = this.files.get(media) ?? this.load(media);
    this.files.delete(media);
    this.files.set(media, file);
    for (const oldest of [...this.files.keys()].slice(0, -kept)) this.files.delete(oldest);
    try {
      return await file;
    } catch (error) {
      this.files.delete(media);
      const { status, message } = asApiError(error);
      if (status !== 404 && status !== 422) throw error;
      this.problems.set(media, message);
      return null;
    }
  }
}

/** Decoded photos and scans, so that the next frame appears without a wait. */
export class Pictures {
  private readonly photos: Recent<ImageBitmap>;
  private readonly scans: Recent<Scan>;

  constructor(
    private readonly kind: ProjectKind,
    server: Pick<Server, "photo" | "points">,
  ) {
    this.photos = new Recent((media) => server.photo(media));
    this.scans = new Recent(async (media) => readScan(await server.points(media)));
  }

  async get(frame: FrameFiles): Promise<Picture> {
    const cameraMedia = frame.cameras.map(({ media }) => media);
    const [photo, scan, ...cameraPhotos] = await this.files(frame.media, cameraMedia);
    const problem = this.photos.problems.get(frame.media) ?? this.scans.problems.get(frame.media);
    return { frame, photo, scan, cameraPhotos, problem };
  }

  prefetch(media: string, cameraMedia: readonly string[]): void {
    // Whatever fails is asked for again when its frame is opened.
    this.files(media, cameraMedia).catch(() => undefined);
  }

  private files(media: string, cameraMedia: readonly string[]) {
    return Promise.all([
      this.kind === "image" ? this.photos.get(media, KEPT_FRAMES) : null,
      this.kind === "lidar" ? this.scans.get(media, KEPT_FRAMES) : null,
      ...cameraMedia.map((one) => this.photos.get(one, KEPT_FRAMES * cameraMedia.length)),
    ]);
  }
}
