import {
  Alert,
  Button,
  Checkbox,
  Group,
  List,
  Modal,
  NativeSelect,
  NumberInput,
  SimpleGrid,
  Stack,
  Text,
} from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { IconChevronDown, IconChevronRight, IconDownload } from "@tabler/icons-react";
import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { api, unwrap, type Schemas } from "../../api/client";
import { about, aboutProject, projectQuery, type Project } from "../common/queries";
import { Pending, Refusal } from "../common/states";
import { count, number } from "../common/text";
import { downloadPath, filterQuery, NO_FILTER, type ExportQuery } from "./exportChoices";
import { ExportFilter } from "./ExportFilter";

interface Props {
  projectId: number;
  frames: Schemas["FrameCounts"];
  onClose: () => void;
}

const TYPING_MS = 250;

const reportOf = (project_id: number, query: ExportQuery) =>
  unwrap(
    api.GET("/api/projects/{project_id}/export-report", {
      params: { path: { project_id }, query },
    }),
  );

export function ExportDialog(props: Props) {
  const project = useQuery(projectQuery(props.projectId)).data;
  const formats = useQuery({
    queryKey: [...aboutProject(props.projectId), "export formats"],
    queryFn: () =>
      unwrap(api.GET("/api/projects/{project_id}/export-formats", about(props.projectId))),
  });
  return (
    <Modal opened onClose={props.onClose} title={<b>Export</b>} size="lg">
      {formats.data && project ? (
        <Choices {...props} project={project} formats={formats.data} />
      ) : (
        <Pending query={formats} />
      )}
    </Modal>
  );
}

function Choices(props: Props & { project: Project; formats: Schemas["ExportFormat"][] }) {
  const { project, formats, frames, onClose } = props;
  const [chosen, choose] = useState<string>();
  const [extras, setExtras] = useState({ media: false, provenance: false });
  const [approved, setApproved] = useState(false);
  const [shares, setShares] = useState<Record<"val" | "test", number | string>>({
    val: 0,
    test: 0,
  });
  const [filter, setFilter] = useState(NO_FILTER);
  const [filtering, setFiltering] = useState(false);
  const format = formats.find(({ name }) => name === chosen) ?? formats[0]!;
  const selection = {
    ...filterQuery(filtering ? filter : NO_FILTER),
    approved,
    val: Number(shares.val) / 100,
    test: Number(shares.test) / 100,
  };
  const [settled] = useDebouncedValue(JSON.stringify(selection), TYPING_MS);
  const counted = useQuery({
    queryKey: [...aboutProject(project.id), "export size", settled, frames.done, frames.approved],
    queryFn: () => reportOf(project.id, { ...(JSON.parse(settled) as ExportQuery), notes: false }),
    placeholderData: keepPreviousData,
    retry: false,
  });
  const query = { ...selection, ...extras, format: format.name };
  // A page cannot read a download, so the server goes through the same frames a second time.
  const losses = useMutation({ mutationFn: (asked: ExportQuery) => reportOf(project.id, asked) });
  const hasLosses = !losses.error && JSON.stringify(losses.variables) === JSON.stringify(query);
  const isCurrent = settled === JSON.stringify(selection) && !counted.isPlaceholderData;
  const download = {
    leftSection: <IconDownload size={17} />,
    children: `Download ${format.title}`,
  };
  const share = (key: keyof typeof shares, label: string) => (
    <NumberInput
      label={label}
      suffix="%"
      min={0}
      max={99}
      step={5}
      value={shares[key]}
      onChange={(value) => setShares({ ...shares, [key]: value })}
    />
  );
  const extra = (key: keyof typeof extras, label: string) => (
    <Checkbox
      label={label}
      checked={extras[key]}
      onChange={({ target }) => setExtras({ ...extras, [key]: target.checked })}
    />
  );
  return (
    <Stack gap="sm">
      <SimpleGrid cols={2} verticalSpacing="xs">
        <NativeSelect
          label="Format"
          data={formats.map(({ name, title }) => ({ value: name, label: title }))}
          value={format.name}
          onChange={({ target }) => choose(target.value)}
        />
        <NativeSelect
          label="Frames"
          data={[
            { value: "submitted", label: `All submitted (${number(frames.done)})` },
            { value: "approved", label: `Only approved (${number(frames.approved)})` },
          ]}
          value={approved ? "approved" : "submitted"}
          onChange={({ target }) => setApproved(target.value === "approved")}
        />
        {share("val", "Scenes for validation")}
        {share("test", "Scenes for testing")}
      </SimpleGrid>
      {extra("media", `Include the ${project.kind === "lidar" ? "scans and photos" : "photos"}`)}
      {extra("provenance", "Include who made each object, when, and from which detectors")}
      <Button
        variant="subtle"
        size="compact-sm"
        style={{ alignSelf: "start" }}
        leftSection={filtering ? <IconChevronDown size={16} /> : <IconChevronRight size={16} />}
        aria-expanded={filtering}
        onClick={() => setFiltering(!filtering)}
      >
        Filter
      </Button>
      {filtering && <ExportFilter project={project} filter={filter} onChange={setFilter} />}
      <Refusal error={counted.error ?? losses.error} />
      {counted.data && <Size report={counted.data} frames={frames} />}
      {/* The counted losses take the place of the possible ones. */}
      <List size="sm" c="dimmed" spacing={4} display={hasLosses ? "none" : undefined}>
        <List.Item>
          Only submitted frames are exported, those found empty too.
          {frames.done < frames.total &&
            ` That leaves out ${count(frames.total - frames.done, "frame")}.`}
        </List.Item>
        {format.caveats.map((caveat) => (
          <List.Item key={caveat}>{caveat}</List.Item>
        ))}
      </List>
      {hasLosses && <Losses notes={losses.data?.notes} />}
      <Group justify="end" mt="xs">
        <Button variant="default" onClick={onClose}>
          Close
        </Button>
        {counted.data?.frames && isCurrent ? (
          <Button
            component="a"
            href={downloadPath(project.id, query)}
            download
            onClick={() => losses.mutate(query)}
            {...download}
          />
        ) : (
          <Button disabled {...download} />
        )}
      </Group>
    </Stack>
  );
}

function Size({ report, frames }: { report: Schemas["ExportReport"] } & Pick<Props, "frames">) {
  if (!frames.done)
    return <Text>No frame has been submitted yet, so there is nothing to export.</Text>;
  if (!report.frames) return <Text>No submitted frame meets these choices.</Text>;
  const parts = Object.entries(report.splits).map(([name, size]) => `${number(size)} ${name}`);
  return (
    <Text>
      The file will hold {count(report.frames, "submitted frame")}
      {parts.length > 0 && `: ${parts.join(", ")}`}.
    </Text>
  );
}

function Losses({ notes }: { notes?: string[] }) {
  return (
    <Alert role="status" color={notes?.length ? "yellow" : "gray"} title="The download has begun">
      {!notes && "Counting what it leaves out…"}
      {notes?.length === 0 && "None of these frames’ labels had to be left out."}
      {notes?.map((note) => (
        <Text key={note} size="sm">
          {note}.
        </Text>
      ))}
    </Alert>
  );
}
