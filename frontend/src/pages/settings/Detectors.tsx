import { Alert, Badge, Button, Code, Group, Loader, Stack, Switch, Text } from "@mantine/core";
import { IconInfoCircle, IconPlus } from "@tabler/icons-react";
import { useState } from "react";
import { Link } from "react-router";

import { api, type Schemas } from "../../api/client";
import { Panel, Tags } from "../common/parts";
import {
  about,
  hasModels,
  isInUse,
  useProject,
  useProjectChange,
  type Detector,
} from "../common/queries";
import { Refusal } from "../common/states";
import { count, number } from "../common/text";
import { ClassMapDialog } from "./ClassMapDialog";
import { unknownClasses } from "./coverage";
import { AddDetector, EditDetector } from "./DetectorDialogs";
import css from "./settings.module.css";

const STATUS_COLORS = { active: "teal", loading: "cyan", unavailable: "amber", archived: "gray" };

export function Detectors() {
  const { project } = useProject();
  const [adding, setAdding] = useState(false);
  const rank = (detector: Detector) =>
    isInUse(detector) ? 0 : detector.status === "archived" ? 2 : 1;
  const inOrder = project.detectors.toSorted((a, b) => rank(a) - rank(b));
  const unknown = unknownClasses(project).map(({ name }) => name);
  return (
    <>
      <Panel
        title="Detectors"
        text="Their boxes are fused into each proposal. A model that you add runs on every frame, labelled ones too, so it is judged at once."
        aside={
          <Group gap="xs" wrap="nowrap">
            <Button component={Link} to={`/projects/${project.id}/pruning`} variant="default">
              What each adds
            </Button>
            <Button leftSection={<IconPlus size={17} />} onClick={() => setAdding(true)}>
              Add a detector
            </Button>
          </Group>
        }
      >
        {unknown.length > 0 && (
          <Alert
            color="amber"
            icon={<IconInfoCircle size={18} />}
            title={`No detector knows ${count(unknown.length, "class", "classes")}`}
          >
            <Tags names={unknown} />
            <Text size="sm" mt="xs">
              Such objects have to be drawn by hand, unless you map a detector’s class to them or
              add a model that knows them.
            </Text>
          </Alert>
        )}
        {inOrder.map((detector) => (
          <DetectorRow key={detector.id} detector={detector} />
        ))}
        {!project.detectors.length && (
          <Text c="dimmed" size="sm" ta="center" py="xl">
            There are no detectors, so every box is drawn by hand.
          </Text>
        )}
        {adding && <AddDetector onClose={() => setAdding(false)} />}
      </Panel>
      {project.kind === "image" && (hasModels(project) || project.post_validation) && (
        <SecondLook />
      )}
    </>
  );
}

function SecondLook() {
  const { project } = useProject();
  const change = useProjectChange();
  const toggle = () => {
    const request = { ...about(project.id), body: { post_validation: !project.post_validation } };
    change.mutate(() => api.PATCH("/api/projects/{project_id}", request));
  };
  return (
    <Panel
      title="Second look"
      text="Show each box that is one vote short, enlarged, to the models that missed it. Slower; helps mostly the vote with a bank of two."
      aside={
        <Switch
          aria-label="Second look"
          size="md"
          checked={project.post_validation}
          onChange={toggle}
        />
      }
    >
      <Refusal error={change.error} />
    </Panel>
  );
}

function role({ kind, on_cameras, min_score }: Detector): string {
  if (kind === "classifier") return "suggests classes for drawn boxes";
  if (on_cameras) return "backs the cuboids that it agrees with, and never votes";
  return min_score === null ? "every box votes" : `votes from a score of ${min_score}`;
}

function DetectorRow({ detector }: { detector: Detector }) {
  const { project } = useProject();
  const { id, name, spec, version, status, error, classes, class_map } = detector;
  const [dialog, setDialog] = useState<"edit" | "map" | null>(null);
  const change = useProjectChange();
  const params = { path: { project_id: project.id, detector_id: id } };
  const save = (body: Schemas["DetectorChange"]) =>
    api.PATCH("/api/projects/{project_id}/detectors/{detector_id}", { params, body });
  const reload = () =>
    api.POST("/api/projects/{project_id}/detectors/{detector_id}/reload", { params });
  const archived = status === "archived";
  const mapped = class_map.filter((target) => target !== null).length;
  const facts = [
    classes.length && `${number(mapped)} of ${count(classes.length, "class", "classes")} mapped`,
    role(detector),
    version && `version ${version}`,
  ];
  const dialogProps = { detector, save, onClose: () => setDialog(null) };
  const small = { size: "xs", variant: "default" };
  return (
    <Stack role="group" aria-label={name} className={css.row} gap="xs">
      <Group align="start">
        <Stack gap={4} flex="1 1 320px" miw={0} opacity={archived ? 0.55 : 1}>
          <Group gap="sm" wrap="nowrap">
            <Text fw={600} truncate title={name}>
              {name}
            </Text>
            <Badge
              size="sm"
              variant="light"
              flex="none"
              color={STATUS_COLORS[status]}
              leftSection={status === "loading" && <Loader size={9} color="cyan" />}
            >
              {status}
            </Badge>
            {(detector.kind === "classifier" || detector.on_cameras) && (
              <Badge size="sm" variant="light" flex="none">
                {detector.on_cameras ? "cameras" : "classifier"}
              </Badge>
            )}
          </Group>
          <Text size="sm" c="dimmed">
            {spec ? <Code>{spec}</Code> : "External: its boxes are pushed through the API"}
          </Text>
          <Text size="xs" c="dimmed">
            {facts.filter(Boolean).join(" · ")}
          </Text>
        </Stack>
        <Group gap="xs">
          {status === "unavailable" && (
            <Button {...small} onClick={() => change.mutate(reload)}>
              Reload
            </Button>
          )}
          {classes.length > 0 && (
            <Button {...small} onClick={() => setDialog("map")}>
              Class map
            </Button>
          )}
          <Button {...small} onClick={() => setDialog("edit")}>
            Edit
          </Button>
          <Button {...small} onClick={() => change.mutate(() => save({ archived: !archived }))}>
            {archived ? "Restore" : "Archive"}
          </Button>
        </Group>
      </Group>
      {error && !archived && (
        <Text size="xs" c="amber.2">
          {error}
        </Text>
      )}
      <Refusal error={change.error} />
      {dialog === "edit" && <EditDetector {...dialogProps} />}
      {dialog === "map" && <ClassMapDialog {...dialogProps} />}
    </Stack>
  );
}
