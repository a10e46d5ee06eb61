import { api, unwrap, type Schemas } from "../../api/client";
import type { Photo } from "../upload/pick";

export type ImportReport = Schemas["ImportReport"];

/** A chosen file, named by its path from the chosen folder down. */
export type Picked = Pick<Photo, "name" | "file">;

export interface ImportOptions {
  detector?: string;
  within?: string;
  overwrite?: boolean;
}

const MAX_BYTES = 2 ** 30;

/** One file is sent as it is. Of several, as in a data set's folder, only the label files are. */
export const labelFiles = (files: Picked[]) =>
  files.length === 1 ? files : files.filter(({ name }) => /\.(txt|json|csv)$/i.test(name));

async function asOneFile(files: Picked[]): Promise<File> {
  const opened = files.map(({ name, file }) => {
    if (!file) throw new Error(`The browser cannot open ${name}.`);
    return { name, file };
  });
  if (opened.reduce((total, { file }) => total + file.size, 0) > MAX_BYTES) {
    throw new Error("The limit is 1 GiB. On the server, “fuselabel import” takes any folder.");
  }
  const [only, ...others] = opened;
  if (only && !others.length && !only.name.includes("/")) return only.file;
  const entries: Record<string, Uint8Array> = {};
  for (const { name, file } of opened) entries[name] = new Uint8Array(await file.arrayBuffer());
  const { zipSync } = await import("fflate");
  return new File([zipSync(entries, { level: 0 })], "The folder");
}

export async function importFiles(projectId: number, files: Picked[], options: ImportOptions) {
  const file = await asOneFile(files);
  return unwrap(
    api.POST("/api/projects/{project_id}/import", {
      params: { path: { project_id: projectId }, query: { name: file.name, ...options } },
      headers: { "Content-Type": "application/octet-stream" },
      body: "",
      bodySerializer: () => file,
    }),
  );
}
