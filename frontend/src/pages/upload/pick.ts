import type { Project } from "../common/queries";
import type { DroppedFolder } from "./DroppedFolder";

export type Kind = Project["kind"];

/** A photo, a video or a scan. */
export interface Photo {
  /** Its path from the dropped folder down. */
  name: string;
  /** Null if it was listed but cannot be opened. */
  file: File | null;
  /** The scene that it is a frame of. */
  scene?: string;
  index?: number;
  /** For a video: how many of its frames to take a second. */
  rate?: number;
  /** If it came in one folder, whose name its frame may do without. */
  folder?: DroppedFolder;
}

const natural = new Intl.Collator("en", { numeric: true });
const isHidden = (path: string) => /(^|\/)(\.|Thumbs\.db$|desktop\.ini$)/.test(path);

export const inNaturalOrder = (photos: Photo[]) =>
  photos.toSorted((a, b) => natural.compare(a.name, b.name));

const tidy = (photos: Photo[]) => inNaturalOrder(photos.filter(({ name }) => !isHidden(name)));

/** What a file dialog gave, in natural order and without hidden files and folders. */
export const chosen = (files: Iterable<File>): Photo[] =>
  tidy([...files].map((file) => ({ name: file.webkitRelativePath || file.name, file })));

/** The same for a drop. Call it during the event: the browser empties `transfer` afterwards. */
export async function dropped(transfer: DataTransfer): Promise<Photo[]> {
  const found = [...transfer.items].map(async (item) => {
    const entry = item.webkitGetAsEntry();
    const file = item.getAsFile();
    return entry?.isDirectory ? walk(entry) : file ? [{ name: file.name, file }] : [];
  });
  return tidy((await Promise.all(found)).flat());
}

async function walk(entry: FileSystemEntry): Promise<Photo[]> {
  const name = entry.fullPath.slice(1);
  if (isHidden(name)) return [];
  // Chromium lists a name that is not UTF-8 as empty, and such a folder as its own parent.
  if (!entry.name) return [{ name: `${name}(unreadable name)`, file: null }];
  try {
    if (entry.isDirectory) {
      const children = await list(entry as FileSystemDirectoryEntry);
      return (await Promise.all(children.map(walk))).flat();
    }
    const file = await new Promise<File>((...settle) =>
      (entry as FileSystemFileEntry).file(...settle),
    );
    return [{ name, file }];
  } catch {
    return [{ name, file: null }];
  }
}

async function list(folder: FileSystemDirectoryEntry): Promise<FileSystemEntry[]> {
  const reader = folder.createReader();
  const entries: FileSystemEntry[] = [];
  // A reader gives a hundred entries at a time, and none at the end.
  for (;;) {
    const more = await new Promise<FileSystemEntry[]>((...settle) => reader.readEntries(...settle));
    if (!more.length) return entries;
    entries.push(...more);
  }
}

export const NOUNS = { image: "photo", lidar: "scan" } as const;

export const isVideo = ({ name }: Photo) =>
  /\.(mp4|m4v|mov|mkv|webm|avi|mpe?g|m2?ts|wmv)$/i.test(name);
export const isScan = ({ name }: Photo) => /\.(bin|pcd|ply|las|laz)$/i.test(name);

/** Each folder becomes a scene. Files that came without one share a scene named after the first. */
export function asScenes(photos: readonly Photo[], kind: Kind): Photo[] {
  const loose = photos.find(({ name }) => !name.includes("/"))?.name;
  const placed = photos.map((photo) => ({
    ...photo,
    scene: /^(.+)\//.exec(photo.name)?.[1] ?? loose,
    index: lastNumber(photo.name),
  }));
  // Numbered files keep their numbers, so that one which is sent again later finds its place.
  const latest = new Map<string | undefined, number>();
  for (const { scene, index } of placed.filter((photo) => !objection(photo, kind))) {
    latest.set(scene, index !== undefined && index > (latest.get(scene) ?? -1) ? index : Infinity);
  }
  return placed.map((photo) =>
    latest.get(photo.scene) === Infinity ? { ...photo, index: undefined } : photo,
  );
}

/** None also for one too large to count frames, such as a time. */
function lastNumber(name: string): number | undefined {
  const number = Number(/(\d+)[^\d/]*$/.exec(name.replace(/\.[^./]*$/, ""))?.[1]);
  return number < 1e8 ? number : undefined;
}

/** Why a file need not be sent at all. The server judges the rest, those of unknown type too. */
export function objection(photo: Photo, kind: Kind): string | null {
  const { file } = photo;
  if (!file) return "the browser cannot open it";
  const mayBePhoto = !isScan(photo) && (!file.type || file.type.startsWith("image/"));
  const fits = kind === "lidar" ? isScan(photo) : mayBePhoto || isVideo(photo);
  if (!fits) return `not a ${NOUNS[kind]}`;
  const mebibytes = isVideo(photo) ? 16 * 1024 : 512;
  return file.size > mebibytes * 2 ** 20 ? `larger than the limit of ${mebibytes} MiB` : null;
}
