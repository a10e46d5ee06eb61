import {
  Autocomplete,
  Button,
  Checkbox,
  Group,
  Modal,
  SegmentedControl,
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
import { importFiles, labelFiles, type Picked } from "./importFiles";
import { ImportOutcome } from "./ImportOutcome";

const FORMATS = {
  image: { labels: "ASAM OpenLABEL.", detections: "ASAM OpenLABEL, with a score on each box." },
  lidar: {
    labels: "KITTI object or tracking, nuScenes, ASAM OpenLABEL or SUSTechPOINTS.",
    detections: "KITTI result files, as OpenPCDet writes them, or a nuScenes result file.",
  },
};
const EFFECTS = {
  labels: "Their frames count as submitted, and teach the fusion.",
  detections: "They are fused with the other detectors’ boxes.",
};

export function ImportDialog({ project, onClose }: { project: Project; onClose: () => void }) {
  const client = useQueryClient();
  const [files, setFiles] = useState<Picked[]>();
  const [role, setRole] = useState<keyof typeof EFFECTS>("labels");
  const [detector, setDetector] = useState("");
  const [within, setWithin] = useState("");
  const [overwrite, setOverwrite] = useState(false);
  const run = useMutation({
    mutationFn: () =>
      importFiles(project.id, files ?? [], {
        ...(role === "labels" ? { overwrite } : { detector }),
        ...(within.trim() && { within: within.trim() }),
      }),
    onSettled: () => void client.invalidateQueries({ queryKey: aboutProject(project.id) }),
  });
  const pick = (picked: Picked[]) => {
    setFiles(labelFiles(picked));
    run.reset();
  };
  const externals = finders(project).filter(({ kind }) => kind === "external");
  const ready = Boolean(files?.length && (role === "labels" || detector.trim()));
  return (
    <Modal opened onClose={onClose} title={<b>Import</b>} size="lg">
      <Stack>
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
        <TextInput
          label="Only within"
          description="If several frames fit one file: a scene, or how the frames’ names begin"
          placeholder="All frames"
          value={within}
          onChange={({ target }) => setWithin(target.value)}
        />
        {role === "labels" && (
          <Checkbox
            label="Replace the labels of frames that are already submitted"
            checked={overwrite}
            onChange={({ target }) => setOverwrite(target.checked)}
          />
        )}
        <Refusal error={run.error} />
        <Group justify="end">
          <Button variant="default" onClick={onClose}>
            Close
          </Button>
          <Button disabled={!ready} loading={run.isPending} onClick={() => run.mutate()}>
            Import
          </Button>
        </Group>
        {run.data && <ImportOutcome report={run.data} />}
      </Stack>
    </Modal>
  );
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
  const summary = files?.length === 1 ? files[0]!.name : count(files?.length ?? 0, "label file");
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
        {files ? summary : "or drop them here, zipped or not"}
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
