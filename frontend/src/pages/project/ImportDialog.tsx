import {
  Autocomplete,
  Button,
  Checkbox,
  Group,
  Modal,
  SegmentedControl,
  SimpleGrid,
  Stack,
  Text,
  TextInput,
} from "@mantine/core";
import { useWindowEvent } from "@mantine/hooks";
import { IconFile, IconFolder } from "@tabler/icons-react";
import { useMutation, useQueryClient } from "@tanstack/react-query";
import { useRef, useState, type ChangeEvent } from "react";

import { aboutProject, finders, type Project } from "../common/queries";
import { Refusal } from "../common/states";
import { count } from "../common/text";
import { chosen, dropped } from "../upload/pick";
import { importFiles, isPhoto, usefulFiles, type Picked } from "./importFiles";
import { ImportOutcome } from "./ImportOutcome";

const FORMATS = {
  image: {
    labels:
      "COCO, YOLO, Pascal VOC, CVAT, Label Studio, LabelMe, BDD100K, MOT, KITTI or OpenLABEL.",
    detections: "COCO results, YOLO, MOT or any other format that has scores.",
  },
  lidar: {
    labels: "KITTI object or tracking, nuScenes, ASAM OpenLABEL or SUSTechPOINTS.",
    detections: "KITTI result files, as OpenPCDet writes them, or a nuScenes result file.",
  },
};
const EFFECTS = {
  labels: "Their frames count as submitted.",
  detections: "They are fused with the other detectors’ boxes.",
};

export function ImportDialog({ project, onClose }: { project: Project; onClose: () => void }) {
  const client = useQueryClient();
  const [files, setFiles] = useState<Picked[]>();
  const [role, setRole] = useState<keyof typeof EFFECTS>("labels");
  const [detector, setDetector] = useState("");
  const [texts, setTexts] = useState({ within: "", prefix: "" });
  const [switches, setSwitches] = useState({ photos: true, teach: true, overwrite: false });
  const run = useMutation({
    mutationFn: async (dry_run: boolean) =>
      importFiles(project.id, files ?? [], {
        dry_run,
        ...(role === "labels" ? switches : { detector, photos: switches.photos }),
        within: texts.within.trim() || undefined,
        prefix: texts.prefix.trim() || undefined,
      }),
    onSettled: () => void client.invalidateQueries({ queryKey: aboutProject(project.id) }),
  });
  const pick = (picked: Picked[]) => {
    setFiles(usefulFiles(picked, project.kind));
    run.reset();
  };
  const toggle = (key: keyof typeof switches, label: string) => (
    <Checkbox
      label={label}
      checked={switches[key]}
      onChange={({ target }) => setSwitches({ ...switches, [key]: target.checked })}
    />
  );
  const text = (key: keyof typeof texts) => ({
    value: texts[key],
    onChange: ({ target }: ChangeEvent<HTMLInputElement>) =>
      setTexts({ ...texts, [key]: target.value }),
  });
  const externals = finders(project).filter(({ kind }) => kind === "external");
  const ready = Boolean(files?.length && (role === "labels" || detector.trim()));
  const action = (isDryRun: boolean) => ({
    disabled: !ready || run.isPending,
    loading: run.isPending && run.variables === isDryRun,
    onClick: () => run.mutate(isDryRun),
  });
  return (
    <Modal opened onClose={onClose} title={<b>Import</b>} size="lg">
      <Stack gap="sm">
        <SegmentedControl
          aria-label="What the files hold"
          data={[
            { value: "labels", label: "Checked labels" },
            { value: "detections", label: "A detector’s results" },
          ]}
          value={role}
          onChange={setRole}
        />
        <Text size="sm" c="dimmed">
          {FORMATS[project.kind][role]} {EFFECTS[role]}
        </Text>
        <Chooser files={files} onPick={pick} />
        {role === "detections" && (
          <Autocomplete
            label="Detector"
            description="A new name adds a detector to the bank"
            data={externals.map(({ name }) => name)}
            value={detector}
            onChange={setDetector}
          />
        )}
        <SimpleGrid cols={2}>
          <TextInput
            label="Only within"
            description="A scene, or how the frames’ names begin"
            placeholder="All frames"
            {...text("within")}
          />
          <TextInput
            label="Prefix"
            description="Keeps exports with the same names apart"
            placeholder="Such as task-2/"
            {...text("prefix")}
          />
        </SimpleGrid>
        {project.kind === "image" && toggle("photos", "Add the photos among the files as frames")}
        {role === "labels" && toggle("teach", "Let the fusion learn from these labels")}
        {role === "labels" &&
          toggle("overwrite", "Replace the labels of frames that are already submitted")}
        <Refusal error={run.error} />
        {run.data && <ImportOutcome report={run.data} />}
        <Group justify="end" mt="xs">
          <Button variant="default" onClick={onClose}>
            Close
          </Button>
          <Button variant="default" {...action(true)}>
            Dry run
          </Button>
          <Button {...action(false)}>Import</Button>
        </Group>
      </Stack>
    </Modal>
  );
}

function describe(files: Picked[]): string {
  if (files.length === 1) return files[0]!.name;
  const photos = files.filter(isPhoto).length;
  const labels = count(files.length - photos, "label file");
  return photos ? `${labels}, ${count(photos, "photo")}` : labels;
}

function Chooser({ files, onPick }: { files?: Picked[]; onPick: (files: Picked[]) => void }) {
  const fileInput = useRef<HTMLInputElement>(null);
  const folderInput = useRef<HTMLInputElement>(null);
  const onChange = ({ target }: ChangeEvent<HTMLInputElement>) => {
    onPick(chosen(target.files ?? []));
    target.value = "";
  };
  // Ahead of the page, which would take a drop for new frames.
  const claim = (event: DragEvent) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.type === "drop") void dropped(event.dataTransfer).then(onPick);
  };
  useWindowEvent("dragenter", claim, { capture: true });
  useWindowEvent("dragover", claim, { capture: true });
  useWindowEvent("drop", claim, { capture: true });
  return (
    <Group gap="sm">
      <Button
        variant="default"
        leftSection={<IconFile size={17} />}
        onClick={() => fileInput.current?.click()}
      >
        Choose files
      </Button>
      <Button
        variant="default"
        leftSection={<IconFolder size={17} />}
        onClick={() => folderInput.current?.click()}
      >
        Choose a folder
      </Button>
      <Text size="sm" c={files ? undefined : "dimmed"} flex={1} truncate>
        {files ? describe(files) : "or drop them here, zipped or not"}
      </Text>
      <input
        ref={fileInput}
        type="file"
        hidden
        multiple
        aria-label="Label files"
        onChange={onChange}
      />
      <input
        ref={folderInput}
        type="file"
        hidden
        aria-label="Label folder"
        onChange={onChange}
        {...{ webkitdirectory: "" }}
      />
    </Group>
  );
}
