import { queryOptions, useMutation, useQueryClient } from "@tanstack/react-query";
import { useOutletContext } from "react-router";

import { api, unwrap, type Schemas } from "../../api/client";

export type Project = Schemas["ProjectOut"];
export type ProjectAnswer = Parameters<typeof unwrap<Project>>[0];
export type Progress = Schemas["Progress"];
export type Detector = Schemas["DetectorOut"];
export type ObjectClass = Schemas["ClassOut"];

export const about = (project_id: number) => ({ params: { path: { project_id } } });
export const aboutProject = (id: number) => ["project", id] as const;
export const thumbnailPath = (media: string) => `/api/media/${media}/thumbnail`;

export const projectQuery = (id: number) =>
  queryOptions({
    queryKey: [...aboutProject(id), "setup"],
    queryFn: ({ signal }) =>
      unwrap(api.GET("/api/projects/{project_id}", { ...about(id), signal })),
    refetchInterval: ({ state }) =>
      state.data?.detectors.some(({ status }) => status === "loading") ? 1_000 : 10_000,
  });

export const isWorking = ({ detection, learning }: Progress) =>
  learning || detection.loading.length > 0 || (detection.queued > 0 && !detection.paused);

export const progressQuery = (id: number) =>
  queryOptions({
    queryKey: [...aboutProject(id), "progress"],
    queryFn: () => unwrap(api.GET("/api/projects/{project_id}/progress", about(id))),
    refetchInterval: ({ state }) => (state.data && isWorking(state.data) ? 1_000 : 3_000),
    // The next poll is the retry, and a lost connection shows at once.
    retry: false,
  });

export interface ProjectContext {
  project: Project;
  progress: Progress;
}

/** For the pages inside `ProjectLayout`. */
export const useProject = () => useOutletContext<ProjectContext>();

/** Runs any call that answers with the changed project, and shows that answer on every page. */
export function useProjectChange(onSuccess?: () => void) {
  const client = useQueryClient();
  return useMutation({
    mutationFn: (call: () => ProjectAnswer) => unwrap(call()),
    async onSuccess(project) {
      const { queryKey } = projectQuery(project.id);
      // A poll that began before the change would bring the old values back.
      await client.cancelQueries({ queryKey });
      client.setQueryData(queryKey, project);
      void client.invalidateQueries(progressQuery(project.id));
      onSuccess?.();
    },
  });
}

export const activeClasses = (project: Project) => project.classes.filter((c) => !c.archived);

export const isInUse = ({ status }: Detector) => status === "active" || status === "loading";

/** The detectors that find boxes. A classifier only names the ones that people draw. */
export const finders = (project: Project) =>
  project.detectors.filter((d) => d.kind !== "classifier" && !d.on_cameras);

export const hasModels = ({ detectors }: Project) =>
  detectors.some(({ kind, status }) => kind === "model" && status !== "archived");
