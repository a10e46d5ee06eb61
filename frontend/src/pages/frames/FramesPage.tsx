import { Alert, Anchor, Box } from "@mantine/core";
import { IconCube, IconTag } from "@tabler/icons-react";
import { Link } from "react-router";

import { activeClasses, hasModels, useProject } from "../common/queries";
import { Empty } from "../common/states";
import { useTitle } from "../common/useTitle";
import { PhotoPicker } from "../upload/PhotoDrop";
import { UploadReport } from "../upload/UploadReport";
import { addPhotos, useUploads } from "../upload/uploads";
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
      <UploadReport projectId={project.id} />
      {hasModels(project) && <Detection />}
      {progress.frames.total ? (
        <Box mt={-10}>
          <FilterBar />
          <FrameGrid key={view} view={view} />
        </Box>
      ) : project.kind === "lidar" ? (
        <Empty icon={IconCube} title="No scans yet" text="Push scans through the REST API." />
      ) : (
        !uploaded && <PhotoPicker onPhotos={(photos) => addPhotos(project.id, photos)} />
      )}
    </>
  );
}
