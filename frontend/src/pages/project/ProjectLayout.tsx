import { Alert, Box, Button, Group, Modal, Stack, Text, Title } from "@mantine/core";
import { useThrottledValue } from "@mantine/hooks";
import {
  IconChartDots3,
  IconChartGridDots,
  IconChecks,
  IconCloudOff,
  IconDownload,
  IconLayoutGrid,
  IconPhotoPlus,
  IconPlayerPlayFilled,
  IconSettings,
  IconStack2,
  IconUpload,
  type Icon,
} from "@tabler/icons-react";
import { useQuery, useQueryClient } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { Link, NavLink, Outlet, useMatch, useNavigate, useParams } from "react-router";

import { ApiError } from "../../api/client";
import { Closed } from "../common/Only";
import {
  activeClasses,
  finders,
  isInUse,
  progressQuery,
  projectQuery,
  type ProjectContext,
} from "../common/queries";
import { can, type Role } from "../common/roles";
import { Pending } from "../common/states";
import { doneText, StatusBar } from "../common/statuses";
import { count } from "../common/text";
import { PruneBanner } from "../pruning/PruneBanner";
import { PhotoPicker, WindowDrop } from "../upload/PhotoDrop";
import { NOUNS, type Photo } from "../upload/pick";
import { addPhotos, useUploads } from "../upload/uploads";
import { ExportDialog } from "./ExportDialog";
import { ImportDialog } from "./ImportDialog";
import css from "./project.module.css";

/** Who may open each part of a project. One with no icon has no tab. */
const PARTS: { path: string; label: string; role: Role; icon?: Icon }[] = [
  { path: "", label: "Frames", role: "annotator", icon: IconLayoutGrid },
  { path: "review", label: "Review", role: "reviewer", icon: IconChecks },
  { path: "explore", label: "Explore", role: "reviewer", icon: IconChartDots3 },
  { path: "rounds", label: "Rounds", role: "reviewer", icon: IconStack2 },
  { path: "insights", label: "Insights", role: "reviewer", icon: IconChartGridDots },
  { path: "pruning", label: "Pruning", role: "lead" },
  { path: "settings", label: "Settings", role: "lead", icon: IconSettings },
];

export function ProjectLayout() {
  const id = Number(useParams().projectId);
  const project = useQuery(projectQuery(id));
  const progress = useQuery(progressQuery(id));
  useProgressOfUpload(id);
  const here = useMatch("/projects/:id/:part/*")?.params.part ?? "";
  const { error } = progress;
  if (!project.data) return <Pending query={project} />;
  if (!progress.data || (error instanceof ApiError && error.status === 404)) {
    return <Pending query={progress} />;
  }
  const context: ProjectContext = { project: project.data, progress: progress.data };
  const open = PARTS.filter(({ role }) => can(context.project, role));
  return (
    <Stack key={id}>
      <Heading {...context} />
      <nav className={css.tabs} aria-label="Project">
        {open.map(
          ({ path, label, icon: Symbol }) =>
            Symbol && (
              <NavLink key={label} to={path} end={!path}>
                <Symbol size={17} stroke={1.75} />
                {label}
              </NavLink>
            ),
        )}
      </nav>
      {error && (
        <Alert color="amber" py="xs" icon={<IconCloudOff size={18} />}>
          {error.message} What you see may be out of date; the page keeps trying.
        </Alert>
      )}
      {can(project.data, "lead") && <PruneBanner project={project.data} />}
      {open.some(({ path }) => path === here.toLowerCase()) ? (
        <Outlet context={context} />
      ) : (
        <Closed text={`You are this project’s ${project.data.role}.`} back={`/projects/${id}`} />
      )}
    </Stack>
  );
}

/** Uploaded frames show as they arrive, without waiting for the next poll. */
function useProgressOfUpload(id: number) {
  const client = useQueryClient();
  const added = useThrottledValue(
    useUploads((all) => all[id]?.added),
    700,
  );
  useEffect(() => {
    if (added) void client.invalidateQueries(progressQuery(id));
  }, [client, id, added]);
}

function Heading(context: ProjectContext) {
  const { project } = context;
  const { frames } = context.progress;
  const detectors = finders(project).filter(isInUse);
  const start = { leftSection: <IconPlayerPlayFilled size={15} />, children: "Start labelling" };
  return (
    <Group gap="sm">
      <Box flex="1 1 320px" miw={0}>
        <Title size="h2" lineClamp={1} title={project.name}>
          {project.name}
        </Title>
        <Group gap="sm" mt={4}>
          <Box w={140}>
            <StatusBar frames={frames} />
          </Box>
          <Text size="sm" c="dimmed">
            {doneText(frames)} · {count(activeClasses(project).length, "class", "classes")} ·{" "}
            {count(detectors.length, "detector")}
          </Text>
        </Group>
      </Box>
      {can(project, "lead") && <DataButtons {...context} />}
      {frames.total ? (
        <Button component={Link} to={`/projects/${project.id}/label`} {...start} />
      ) : (
        <Button disabled {...start} />
      )}
    </Group>
  );
}

function DataButtons({ project, progress: { frames } }: ProjectContext) {
  const navigate = useNavigate();
  const page = `/projects/${project.id}`;
  const onFramesPage = useMatch(page);
  const [dialog, setDialog] = useState<"photos" | "import" | "export" | null>(null);
  const close = () => setDialog(null);
  const upload = (photos: Photo[]) => {
    addPhotos(project, photos);
    close();
    if (onFramesPage) scrollTo(0, 0);
    else void navigate(page);
  };
  const add = `Add ${NOUNS[project.kind]}s`;
  return (
    <>
      <Button
        variant="default"
        leftSection={<IconPhotoPlus size={17} />}
        onClick={() => setDialog("photos")}
      >
        {add}
      </Button>
      <Button
        variant="default"
        leftSection={<IconUpload size={17} />}
        onClick={() => setDialog("import")}
      >
        Import
      </Button>
      <Button
        variant="default"
        leftSection={<IconDownload size={17} />}
        onClick={() => setDialog("export")}
      >
        Export
      </Button>
      <WindowDrop onPhotos={upload} />
      <Modal opened={dialog === "photos"} onClose={close} title={<b>{add}</b>} size="lg">
        <PhotoPicker kind={project.kind} onPhotos={upload} />
      </Modal>
      {dialog === "import" && <ImportDialog project={project} onClose={close} />}
      {dialog === "export" && (
        <ExportDialog projectId={project.id} frames={frames} onClose={close} />
      )}
    </>
  );
}
