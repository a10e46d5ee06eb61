export interface Photo {
  /** Its path from the dropped folder down, which becomes the frame's name. */
  name: string;
  /** Null if it was listed but cannot be opened. */
  file: File | null;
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

const MAX_MEBIBYTES = 512;

/** Why a file need not be sent at all. The server judges the rest, those of unknown type too. */
export function objection({ file }: Photo): string | null {
  if (!file) return "the browser cannot open it";
  if (file.type && !file.type.startsWith("image/")) return "not a photo";
  const tooLarge = file.size > MAX_MEBIBYTES * 2 ** 20;
  return tooLarge ? `larger than the limit of ${MAX_MEBIBYTES} MiB` : null;
}
