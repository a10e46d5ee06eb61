import { isVideo, type Photo } from "./pick";

const NAMES_PER_QUESTION = 5000;
const FILES_COMPARED = 5;

export interface Server {
  /** The media id of each of these frames that the project has. */
  framesNamed: (names: string[]) => Promise<Record<string, string>>;
  /** Null if the file is refused. */
  mediaOf: (photo: Photo) => Promise<string | null>;
}

/**
 * One folder's frames are named by their paths below it, as by `fuselabel up` and `push`. Its own
 * name stays in front where the project has them so already, or has other files of those names.
 */
export class DroppedFolder {
  private decision?: Promise<boolean>;

  private constructor(
    private readonly top: string,
    private readonly photos: readonly Photo[],
  ) {}

  /** None for loose files, or for several folders, which need their names to stay apart. */
  static of(photos: readonly Photo[]): DroppedFolder | undefined {
    const top = /^[^/]+\//.exec(photos[0]?.name ?? "")?.[0];
    const isOne = top && photos.every(({ name }) => name.startsWith(top));
    return isOne ? new DroppedFolder(top, photos) : undefined;
  }

  async place(photo: Photo, server: Server): Promise<Pick<Photo, "name" | "scene">> {
    this.decision ??= this.keepsItsName(server).catch((error: unknown) => {
      this.decision = undefined;
      throw error;
    });
    const { name, scene } = photo;
    if (await this.decision) return { name, scene };
    return { name: this.below(name), scene: scene && this.below(scene) };
  }

  private below(path: string): string {
    return path.startsWith(this.top) ? path.slice(this.top.length) : path;
  }

  private async keepsItsName(server: Server): Promise<boolean> {
    const taken: [Photo, string][] = [];
    // eslint-disable-next-line no-control-regex
    const photos = this.photos.filter(({ name }) => /^[^\x00-\x1f\x7f-\x9f]{1,580}$/u.test(name));
    for (let start = 0; start < photos.length; start += NAMES_PER_QUESTION) {
      const batch = photos.slice(start, start + NAMES_PER_QUESTION);
      const names = batch.map((photo) => photo.name + (isVideo(photo) ? "/000000.jpg" : ""));
      const asked = [...names, ...names.map((name) => this.below(name))];
      const frames = new Map(Object.entries(await server.framesNamed(asked)));
      if (names.some((name) => frames.has(name))) return true;
      for (const photo of batch) {
        const media = frames.get(this.below(photo.name));
        if (media) taken.push([photo, media]);
      }
    }
    for (const [photo, media] of taken.slice(0, FILES_COMPARED)) {
      if ((await server.mediaOf(photo)) === media) return false;
    }
    return taken.length > 0;
  }
}
