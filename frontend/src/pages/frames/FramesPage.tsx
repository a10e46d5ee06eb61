import { Alert, Anchor, Box } from "@mantine/core";
import { IconTag } from "@tabler/icons-react";
import { Link } from "react-router";

import { activeClasses, hasModels, useProject } from "../common/queries";
import { useTitle } from "../common/useTitle";
import { PhotoPicker } from "../upload/PhotoDrop";
import { UploadReport } from "../upload/UploadReport";
import { addPhotos, useUploads } from "../upload/uploads";
import { WaitingVideos } from "../upload/WaitingVideos";
import { Detection } from "./Detection";
import { FilterBar } from "./FilterBar";
import { useFilters } from "./filters";
import { FrameGrid } from "./FrameGrid";
import { Troubles } from "./Troubles";

export function FramesPage() {
  const { project, progress } = useProject();
  useTitle(project.name);
  const [filters] = useFilters();
  const uploaded = useUploads(({ [project.id]: upload }) => upload?.running || upload?.added);
  const classesMayCome = project.detectors.some(({ status }) => status === "loading");
  const view = JSON.stringify([project.id, filters]);
  return (
    <>
      <Troubles />
      {!activeClasses(project).length && !classesMayCome && (
        <Alert color="amber" py="xs" icon={<IconTag size={18} />}>
          This project has no classes to draw with.{" "}
          <Anchor component={Link} to="settings/classes" inherit>
            Add classes
          </Anchor>
        </Alert>
      )}
      <WaitingVideos projectId={project.id} />
      <UploadReport projectId={project.id} />
      {hasModels(project) && <Detection />}
      {progress.frames.total ? (
        <Box mt={-10}>
          <FilterBar />
          <FrameGrid key={view} view={view} />
        </Box>
      ) : (
        !uploaded && (
          <PhotoPicker kind={project.kind} onPhotos={(photos) => addPhotos(project, photos)} />
        )
      )}
    </>
  );
}
