import { Alert, Anchor, Box, Button } from "@mantine/core";
import { IconPhotoPlus, IconTag, IconUserShare } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useCallback, useState } from "react";
import { Link } from "react-router";

import { activeClasses, hasModels, useProject } from "../common/queries";
import { membersQuery, useRole, useUser } from "../common/roles";
import { Empty } from "../common/states";
import { count } from "../common/text";
import { useTitle } from "../common/useTitle";
import { PhotoPicker } from "../upload/PhotoDrop";
import { UploadReport } from "../upload/UploadReport";
import { addPhotos, useUploads } from "../upload/uploads";
import { WaitingVideos } from "../upload/WaitingVideos";
import { AssignDialog } from "./AssignDialog";
import type { Ticked } from "./assignments";
import { Detection } from "./Detection";
import { FilterBar } from "./FilterBar";
import { useFilters } from "./filters";
import { FrameGrid } from "./FrameGrid";
import { Troubles } from "./Troubles";
import type { Frame } from "./useFrames";
import { Workloads } from "./Workloads";

export function FramesPage() {
  const { project, progress } = useProject();
  useTitle(project.name);
  const { reviews, leads } = useRole();
  const uploaded = useUploads(({ [project.id]: upload }) => upload?.running || upload?.added);
  const classesMayCome = project.detectors.some(({ status }) => status === "loading");
  return (
    <>
      {leads && <Troubles />}
      {!activeClasses(project).length && !classesMayCome && (
        <Alert color="amber" py="xs" icon={<IconTag size={18} />}>
          This project has no classes to draw with.{" "}
          {leads && (
            <Anchor component={Link} to="settings/classes" inherit>
              Add classes
            </Anchor>
          )}
        </Alert>
      )}
      {leads && <WaitingVideos projectId={project.id} />}
      <UploadReport projectId={project.id} />
      {hasModels(project) && <Detection />}
      {reviews && <Workloads />}
      {progress.frames.total ? (
        <Frames />
      ) : !leads ? (
        <Empty icon={IconPhotoPlus} title="No frames yet" text="A lead of the project adds them." />
      ) : (
        !uploaded && (
          <PhotoPicker kind={project.kind} onPhotos={(photos) => addPhotos(project, photos)} />
        )
      )}
    </>
  );
}

function Frames() {
  const { id } = useProject().project;
  const [filters] = useFilters();
  const view = JSON.stringify([id, filters]);
  const me = useUser().id;
  const inTeam = useQuery(membersQuery(id)).data?.some((member) => member.id !== me);
  const assigns = useRole().leads && inTeam;
  const [ticked, setTicked] = useState<Ticked>(new Map());
  const [assigning, setAssigning] = useState(false);
  const untick = () => setTicked(new Map());
  const tick = useCallback(({ id, scene }: Frame) => {
    setTicked((before) => {
      const after = new Map(before);
      if (!after.delete(id)) after.set(id, scene);
      return after;
    });
  }, []);
  return (
    <Box mt={-10}>
      <FilterBar>
        {ticked.size > 0 && (
          <Button variant="subtle" color="gray" px="xs" onClick={untick}>
            Untick
          </Button>
        )}
        {assigns && (
          <Button
            variant={ticked.size ? "filled" : "default"}
            leftSection={<IconUserShare size={17} />}
            onClick={() => setAssigning(true)}
          >
            Assign{ticked.size > 0 && ` ${count(ticked.size, "frame")}`}
          </Button>
        )}
      </FilterBar>
      <FrameGrid key={view} view={view} ticked={ticked} onTick={assigns ? tick : undefined} />
      {assigning && (
        <AssignDialog ticked={ticked} onAssigned={untick} onClose={() => setAssigning(false)} />
      )}
    </Box>
  );
}
