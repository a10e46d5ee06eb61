import {
  Button,
  Group,
  Radio,
  SegmentedControl,
  Stack,
  Text,
  Textarea,
  TextInput,
  Title,
} from "@mantine/core";
import { notifications } from "@mantine/notifications";
import { useMutation, useQueryClient } from "@tanstack/react-query";
import { useState } from "react";
import { Link, useNavigate } from "react-router";

import { api, unwrap } from "../../api/client";
import { Panel, Tags } from "../common/parts";
import { projectQuery } from "../common/queries";
import { SPEC_EXAMPLE, SpecHelp } from "../common/SpecHelp";
import { Refusal } from "../common/states";
import { count, parseNames, sum } from "../common/text";
import { useTitle } from "../common/useTitle";
import { PhotoPicker, WindowDrop } from "../upload/PhotoDrop";
import { isScan, isVideo, NOUNS, objection, type Kind, type Photo } from "../upload/pick";
import { addPhotos } from "../upload/uploads";
import css from "./projects.module.css";

const NAMES_SHOWN = 5;

const NO_BANK = ["No detectors", "Draw by hand, or add detectors later."];
const BANKS: Record<Kind, Record<string, string[]>> = {
  image: {
    default: [
      "Default bank",
      "Three unlike models for everyday objects: people, vehicles, animals.",
    ],
    own: ["Choose models", "Any detectors from the Hugging Face hub or torchvision."],
    none: NO_BANK,
  },
  lidar: {
    default: ["Geometric detector", "Needs no model: it clusters the points above the ground."],
    none: NO_BANK,
  },
};
const KINDS = [
  { value: "image", label: "Boxes in images" },
  { value: "lidar", label: "Cuboids in lidar" },
];

export function NewProject() {
  useTitle("New project");
  const navigate = useNavigate();
  const client = useQueryClient();
  const [name, setName] = useState("");
  const [classList, setClassList] = useState("");
  const [kind, setKind] = useState<Kind>("image");
  const [chosenBank, setBank] = useState("default");
  const bank = chosenBank in BANKS[kind] ? chosenBank : "default";
  const [specList, setSpecList] = useState("");
  const [photos, setPhotos] = useState<Photo[]>([]);
  const classes = parseNames(classList);

  const create = useMutation({
    mutationFn() {
      const specs = bank === "own" ? parseNames(specList) : [];
      const models = specs.map((spec) => ({ kind: "model" as const, spec }));
      const detectors = bank === "default" ? undefined : models;
      return unwrap(api.POST("/api/projects", { body: { name, kind, classes, detectors } }));
    },
    async onSuccess(project) {
      client.setQueryData(projectQuery(project.id).queryKey, project);
      addPhotos(project, photos);
      if (bank === "default" && !project.detectors.length) {
        notifications.show({
          message: "This server runs no default bank, so the project has no detectors.",
        });
      }
      await navigate(`/projects/${project.id}`, { replace: true });
    },
  });
  const stage = (more: Photo[]) => {
    if (!photos.length && more.every(isScan)) setKind("lidar");
    setPhotos((staged) => staged.concat(more));
    setName((typed) => typed || (/^([^/]+)\//.exec(more[0]!.name)?.[1] ?? ""));
  };

  return (
    <Stack
      component="form"
      gap="lg"
      maw={1120}
      mx="auto"
      onSubmit={(event) => {
        event.preventDefault();
        create.mutate();
      }}
    >
      <Title size="h2">New project</Title>
      <div className={css.columns}>
        <Panel title="Set-up" text="All but the kind can be changed later.">
          <SegmentedControl
            aria-label="Kind"
            data={KINDS}
            value={kind}
            onChange={(value) => setKind(value as Kind)}
          />
          <TextInput
            label="Name"
            required
            withAsterisk={false}
            autoFocus
            maxLength={200}
            value={name}
            onChange={(event) => setName(event.target.value)}
          />
          <Textarea
            label="Classes"
            description={`One to a line, or with commas. ${
              bank === "none"
                ? "You need at least one to draw with."
                : "Leave it empty to take the detectors’ classes."
            }`}
            placeholder="car, person, bicycle"
            autosize
            minRows={3}
            maxRows={8}
            value={classList}
            onChange={(event) => setClassList(event.target.value)}
          />
          {classes.length > 0 && <Tags names={classes} most={20} />}
          <Radio.Group label="Detectors" value={bank} onChange={setBank}>
            <Stack gap="sm" mt="xs">
              {Object.entries(BANKS[kind]).map(([value, [label, description]]) => (
                <Radio key={value} value={value} label={label} description={description} />
              ))}
            </Stack>
          </Radio.Group>
          {bank === "own" && (
            <>
              <Textarea
                label="Models, one to a line"
                placeholder={`${SPEC_EXAMPLE}\n${SPEC_EXAMPLE}@mirror`}
                required
                withAsterisk={false}
                autosize
                minRows={3}
                spellCheck={false}
                value={specList}
                onChange={(event) => setSpecList(event.target.value)}
              />
              <SpecHelp />
            </>
          )}
        </Panel>
        <Panel
          title={kind === "image" ? "Photos" : "Scans"}
          text="Labelling can start as soon as the first one is ready."
        >
          <PhotoPicker kind={kind} onPhotos={stage} />
          {photos.length > 0 && (
            <Staged kind={kind} photos={photos} onClear={() => setPhotos([])} />
          )}
        </Panel>
      </div>
      <Refusal error={create.error} />
      <Group justify="end">
        <Button component={Link} to="/" variant="default">
          Cancel
        </Button>
        <Button type="submit" loading={create.isPending}>
          Create project
        </Button>
      </Group>
      <WindowDrop onPhotos={stage} />
    </Stack>
  );
}

function Staged({ kind, photos, onClear }: { kind: Kind; photos: Photo[]; onClear: () => void }) {
  const usable = photos.filter((photo) => !objection(photo, kind));
  const others = photos.length - usable.length;
  const megabytes = sum(usable.map(({ file }) => file!.size)) / 1e6;
  return (
    <Stack gap="xs">
      <Group gap="xs">
        <Text size="sm" fw={600} role="status">
          {count(usable.length, usable.some(isVideo) ? "file" : NOUNS[kind])} to upload
        </Text>
        <Text size="sm" c="dimmed" flex={1}>
          {megabytes.toLocaleString("en", { maximumSignificantDigits: 3 })} MB
          {others > 0 && ` · ${count(others, "other file")} will be left out`}
        </Text>
        <Button size="compact-sm" variant="subtle" color="gray" onClick={onClear}>
          Clear
        </Button>
      </Group>
      <div>
        {usable.slice(0, NAMES_SHOWN).map(({ name }, index) => (
          <Text key={index} size="xs" c="dimmed" truncate>
            {name}
          </Text>
        ))}
        {usable.length > NAMES_SHOWN && (
          <Text size="xs" c="dimmed">
            …
          </Text>
        )}
      </div>
    </Stack>
  );
}
