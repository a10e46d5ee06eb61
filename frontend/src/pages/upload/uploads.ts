/** The uploads under way. They live outside React, so they outlast every change of page. */

import { create } from "zustand";

import { DroppedFolder } from "./DroppedFolder";
import { asScenes, isVideo, type Kind, type Photo } from "./pick";
import { Upload, type UploadState } from "./Upload";

const uploads = new Map<number, Upload>();

/** By project id. */
export const useUploads = create<Record<number, UploadState>>(() => ({}));

/** By project id, until the person has chosen a rate. */
export const useWaitingVideos = create<Record<number, Photo[]>>(() => ({}));

/** Whether the next files to be added are consecutive frames. */
export const useInSequence = create(() => false);

export const uploadTo = (projectId: number) => uploads.get(projectId);

export function addPhotos({ id, kind }: { id: number; kind: Kind }, given: readonly Photo[]): void {
  const folder = DroppedFolder.of(given);
  const all = given.map((photo) => ({ ...photo, folder }));
  const videos = kind === "image" ? all.filter(isVideo) : [];
  const others = videos.length ? all.filter((photo) => !isVideo(photo)) : all;
  useWaitingVideos.setState((waiting) => ({ [id]: [...(waiting[id] ?? []), ...videos] }));
  send(id, kind, useInSequence.getState() ? asScenes(others, kind) : others);
  useInSequence.setState(false, true);
}

/** Sends the waiting videos at this rate, or with none forgets them. */
export function settleVideos(projectId: number, rate: number | null): void {
  const videos = useWaitingVideos.getState()[projectId] ?? [];
  useWaitingVideos.setState({ [projectId]: [] });
  if (rate)
    send(
      projectId,
      "image",
      videos.map((video) => ({ ...video, rate })),
    );
}

function send(projectId: number, kind: Kind, photos: readonly Photo[]): void {
  if (!photos.length) return;
  let upload = uploads.get(projectId);
  // A report of failures stays until it is dismissed; one of plain success can go.
  if (!upload?.running && !useUploads.getState()[projectId]?.failures.length) upload = undefined;
  upload ??= new Upload(projectId, kind, (state) => {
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
