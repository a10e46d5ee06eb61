import { api, unwrap, type Schemas } from "../../api/client";
import type { operations } from "../../api/schema";
import type { Kind, Photo } from "../upload/pick";

export type ImportReport = Schemas["ImportReport"];
export type ImportOptions = Omit<operations["import_file"]["parameters"]["query"], "name">;

/** A chosen file, named by its path from the chosen folder down. */
export type Picked = Pick<Photo, "name" | "file">;

const MAX_BYTES = 2 ** 34;
const BLOCK = 512;
const LABELS = /\.(txt|json|csv|csv\.gz|xml|ya?ml|names|data|ini)$/i;
const PHOTOS = /\.(jpe?g?|jfif|png|webp|tiff?|bmp|gif|avif|p[pg]m|hei[cf])$/i;

export const isPhoto = ({ name }: Picked) => PHOTOS.test(name);

/** One file is sent as it is. Of several, as in a data set's folder, only labels and photos are. */
export const usefulFiles = (files: Picked[], kind: Kind) =>
  files.length === 1
    ? files
    : files.filter((file) => LABELS.test(file.name) || (kind === "image" && isPhoto(file)));

function tarHeader(name: string, size: number, type: string): Uint8Array<ArrayBuffer> {
  const header = new Uint8Array(BLOCK);
  const put = (offset: number, text: string) => header.set(new TextEncoder().encode(text), offset);
  put(0, name);
  put(124, size.toString(8).padStart(12, "0"));
  put(148, " ".repeat(8));
  put(156, type);
  put(257, "ustar  ");
  const checksum = header.reduce((total, byte) => total + byte, 0);
  put(148, `${checksum.toString(8).padStart(6, "0")}\0`);
  return header;
}

/** A tar file has no checksums of content, so the browser reads each file only as it sends it. */
function tarEntry(name: string, file: File): BlobPart[] {
  const padding = (size: number) => new Uint8Array(-size & (BLOCK - 1));
  const path = new TextEncoder().encode(name);
  // GNU's way of giving a name of any length.
  const naming = [tarHeader("././@LongLink", path.length, "L"), path, padding(path.length)];
  return [...naming, tarHeader("file", file.size, "0"), file, padding(file.size)];
}

function asOneFile(files: Picked[]): File {
  const opened = files.map(({ name, file }) => {
    if (!file) throw new Error(`The browser cannot open ${name}.`);
    return { name, file };
  });
  if (opened.reduce((total, { file }) => total + file.size, 0) > MAX_BYTES) {
    throw new Error("The limit is 16 GiB. Add the photos first, and then import without them.");
  }
  const [first, ...others] = opened;
  if (first && !others.length && !first.name.includes("/")) return first.file;
  // Photos are named from the folder down. For labels alone, its name can say where they belong.
  const top = /^[^/]+\//.exec(first?.name ?? "")?.[0] ?? "";
  const cut = files.some(isPhoto) && opened.every(({ name }) => name.startsWith(top));
  const entries = opened.flatMap(({ name, file }) =>
    tarEntry(cut ? name.slice(top.length) : name, file),
  );
  return new File([...entries, new Uint8Array(2 * BLOCK)], top.slice(0, -1) || "The files");
}

export function importFiles(projectId: number, files: Picked[], options: ImportOptions) {
  const file = asOneFile(options.photos ? files : files.filter((one) => !isPhoto(one)));
  return unwrap(
    api.POST("/api/projects/{project_id}/import", {
      params: { path: { project_id: projectId }, query: { name: file.name, ...options } },
      headers: { "Content-Type": "application/octet-stream" },
      body: "",
      bodySerializer: () => file,
    }),
  );
}
