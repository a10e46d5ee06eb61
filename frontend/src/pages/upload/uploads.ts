/** The uploads under way. They live outside React, so they outlast every change of page. */

import { create } from "zustand";

import type { Photo } from "./pick";
import { Upload, type UploadState } from "./Upload";

const uploads = new Map<number, Upload>();

/** By project id. */
export const useUploads = create<Record<number, UploadState>>(() => ({}));

export const uploadTo = (projectId: number) => uploads.get(projectId);

export function addPhotos(projectId: number, photos: readonly Photo[]): void {
  if (!photos.length) return;
  let upload = uploads.get(projectId);
  // A report of failures stays until it is dismissed; one of plain success can go.
  if (!upload?.running && !useUploads.getState()[projectId]?.failures.length) upload = undefined;
  upload ??= new Upload(projectId, (state) => {
    if (uploads.get(projectId) === upload) useUploads.setState({ [projectId]: state });
  });
  uploads.set(projectId, upload);
  upload.add(photos);
}

export function discardUploads(projectIds = [...uploads.keys()]): void {
  const remaining = { ...useUploads.getState() };
  for (const id of projectIds) {
    uploads.get(id)?.stop();
    uploads.delete(id);
    delete remaining[id];
  }
  useUploads.setState(remaining, true);
}

addEventListener("beforeunload", (event) => {
  if ([...uploads.values()].some((upload) => upload.running)) event.preventDefault();
});
