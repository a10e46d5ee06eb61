import { Alert, Box, Button, Group, Modal, Stack, Text, Title } from "@mantine/core";
import { useThrottledValue } from "@mantine/hooks";
import {
  IconChartDots3,
  IconChartGridDots,
  IconCloudOff,
  IconDownload,
  IconLayoutGrid,
  IconPhotoPlus,
  IconPlayerPlayFilled,
  IconSettings,
  IconStack2,
  IconUpload,
} from "@tabler/icons-react";
import { useQuery, useQueryClient } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { Link, NavLink, Outlet, useMatch, useNavigate, useParams } from "react-router";

import { ApiError } from "../../api/client";
import {
  activeClasses,
  finders,
  isInUse,
  progressQuery,
  projectQuery,
  type ProjectContext,
} from "../common/queries";
import { Pending } from "../common/states";
import { doneText, StatusBar } from "../common/statuses";
import { count } from "../common/text";
import { PhotoPicker, WindowDrop } from "../upload/PhotoDrop";
import { NOUNS, type Photo } from "../upload/pick";
import { addPhotos, useUploads } from "../upload/uploads";
import { ExportDialog } from "./ExportDialog";
import { ImportDialog } from "./ImportDialog";
import css from "./project.module.css";

const TABS = [
  { path: "", label: "Frames", icon: IconLayoutGrid },
  { path: "/explore", label: "Explore", icon: IconChartDots3 },
  { path: "/rounds", label: "Rounds", icon: IconStack2 },
  { path: "/insights", label: "Insights", icon: IconChartGridDots },
  { path: "/settings", label: "Settings", icon: IconSettings },
];

export function ProjectLayout() {
  const id = Number(useParams().projectId);
  const project = useQuery(projectQuery(id));
  const progress = useQuery(progressQuery(id));
  useProgressOfUpload(id);
  const { error } = progress;
  if (!project.data) return <Pending query={project} />;
  if (!progress.data || (error instanceof ApiError && error.status === 404)) {
    return <Pending query={progress} />;
  }
  const context: ProjectContext = { project: project.data, progress: progress.data };
  return (
    <Stack key={id}>
      <Heading {...context} />
      <nav className={css.tabs} aria-label="Project">
        {TABS.map(({ path, label, icon: Symbol }) => (
          <NavLink key={label} to={`/projects/${id}${path}`} end={!path}>
            <Symbol size={17} stroke={1.75} />
            {label}
          </NavLink>
        ))}
      </nav>
      {error && (
        <Alert color="amber" py="xs" icon={<IconCloudOff size={18} />}>
          {error.message} What you see may be out of date; the page keeps trying.
        </Alert>
      )}
      <Outlet context={context} />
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

function Heading({ project, progress: { frames } }: ProjectContext) {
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
  const detectors = finders(project).filter(isInUse);
  const add = `Add ${NOUNS[project.kind]}s`;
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
      {frames.total ? (
        <Button component={Link} to={`${page}/label`} {...start} />
      ) : (
        <Button disabled {...start} />
      )}
      <WindowDrop onPhotos={upload} />
      <Modal opened={dialog === "photos"} onClose={close} title={<b>{add}</b>} size="lg">
        <PhotoPicker kind={project.kind} onPhotos={upload} />
      </Modal>
      {dialog === "import" && <ImportDialog project={project} onClose={close} />}
      {dialog === "export" && (
        <ExportDialog projectId={project.id} frames={frames} onClose={close} />
      )}
    </Group>
  );
}
