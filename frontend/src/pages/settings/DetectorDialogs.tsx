import { Checkbox, SegmentedControl, Text, Textarea, TextInput } from "@mantine/core";
import { useState } from "react";

import { api, type Schemas } from "../../api/client";
import { FormDialog } from "../common/parts";
import {
  about,
  useProject,
  useProjectChange,
  type Detector,
  type ProjectAnswer,
} from "../common/queries";
import { LIDAR_SPEC_EXAMPLE, SPEC_EXAMPLE, SpecHelp } from "../common/SpecHelp";
import { parseNames } from "../common/text";
import { changes } from "./changes";

type Kind = Detector["kind"];

const KINDS: { value: Kind; label: string }[] = [
  { value: "model", label: "Model" },
  { value: "classifier", label: "Classifier" },
  { value: "external", label: "External" },
];

export function AddDetector({ onClose }: { onClose: () => void }) {
  const { project } = useProject();
  const [kind, setKind] = useState<Kind>("model");
  const [name, setName] = useState("");
  const [spec, setSpec] = useState("");
  const [classList, setClassList] = useState("");
  const [onCameras, setOnCameras] = useState(false);
  const add = useProjectChange(onClose);
  const isLidar = project.kind === "lidar";
  const kinds = KINDS.filter(({ value }) => !isLidar || value !== "classifier");
  const example = isLidar ? LIDAR_SPEC_EXAMPLE : SPEC_EXAMPLE;
  const isRun = kind !== "external";
  const submit = () => {
    const own = isRun ? { spec } : { classes: parseNames(classList), on_cameras: onCameras };
    const body = { kind, name: name.trim() || undefined, ...own };
    add.mutate(() =>
      api.POST("/api/projects/{project_id}/detectors", { ...about(project.id), body }),
    );
  };
  return (
    <FormDialog
      title="Add a detector"
      action="Add"
      size="lg"
      ready={(isRun ? spec : name).trim() !== ""}
      request={add}
      onSubmit={submit}
      onClose={onClose}
    >
      <SegmentedControl data={kinds} value={kind} onChange={setKind} />
      {isRun && (
        <>
          <TextInput
            label="Spec"
            placeholder={kind === "model" ? example : "hf:microsoft/resnet-50"}
            data-autofocus
            spellCheck={false}
            value={spec}
            onChange={(event) => setSpec(event.target.value)}
          />
          {kind === "model" ? (
            <SpecHelp kind={project.kind} />
          ) : (
            <Text size="xs" c="dimmed">
              An image classifier from the Hugging Face hub. It finds no boxes, but suggests a class
              for each one that you draw.
            </Text>
          )}
        </>
      )}
      <TextInput
        label="Name"
        description={
          isRun
            ? "Leave it empty to take the model’s own."
            : "You run this detector yourself, and push its boxes through the API under this name."
        }
        maxLength={200}
        value={name}
        onChange={(event) => setName(event.target.value)}
      />
      {kind === "external" && (
        <Textarea
          label="Classes it knows"
          description="One to a line, or with commas. Leave it empty to take the project’s."
          autosize
          minRows={2}
          maxRows={8}
          value={classList}
          onChange={(event) => setClassList(event.target.value)}
        />
      )}
      {kind === "external" && isLidar && (
        <Checkbox
          label="It finds rectangles in the cameras’ photos"
          description="They propose nothing, but back the cuboids that they agree with."
          checked={onCameras}
          onChange={(event) => setOnCameras(event.target.checked)}
        />
      )}
    </FormDialog>
  );
}

export interface DetectorDialogProps {
  detector: Detector;
  save: (change: Schemas["DetectorChange"]) => ProjectAnswer;
  onClose: () => void;
}

export function EditDetector({ detector, save, onClose }: DetectorDialogProps) {
  const [before] = useState({ name: detector.name, min_score: detector.min_score });
  const [name, setName] = useState(before.name);
  const [score, setScore] = useState(String(before.min_score ?? ""));
  const change = useProjectChange(onClose);
  const edited = { name, min_score: score === "" ? null : Number(score) };
  return (
    <FormDialog
      title="Edit detector"
      ready={name.trim() !== ""}
      request={change}
      onSubmit={() => change.mutate(() => save(changes(before, edited)))}
      onClose={onClose}
    >
      <TextInput
        label="Name"
        description={detector.spec ? null : "Scripts push this detector’s boxes under its name."}
        data-autofocus
        maxLength={200}
        value={name}
        onChange={(event) => setName(event.target.value)}
      />
      {detector.kind !== "classifier" && !detector.on_cameras && (
        <TextInput
          type="number"
          step="any"
          label="Lowest score"
          description="Boxes that score less take no part in the vote or the matrices. Leave it empty to keep all."
          value={score}
          onChange={(event) => setScore(event.target.value)}
        />
      )}
    </FormDialog>
  );
}
