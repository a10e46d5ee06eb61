import { Button, Checkbox, Group, List, Modal, SegmentedControl, Stack, Text } from "@mantine/core";
import { IconDownload } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { api, unwrap, type Schemas } from "../../api/client";
import { about, aboutProject, projectQuery } from "../common/queries";
import { Pending } from "../common/states";
import { count } from "../common/text";

interface Props {
  projectId: number;
  frames: Schemas["FrameCounts"];
  onClose: () => void;
}

export function ExportDialog(props: Props) {
  const formats = useQuery({
    queryKey: [...aboutProject(props.projectId), "export formats"],
    queryFn: () =>
      unwrap(api.GET("/api/projects/{project_id}/export-formats", about(props.projectId))),
  });
  return (
    <Modal opened onClose={props.onClose} title={<b>Export</b>} size="lg">
      {formats.data ? <Choices {...props} formats={formats.data} /> : <Pending query={formats} />}
    </Modal>
  );
}

function Choices(props: Props & { formats: Schemas["ExportFormat"][] }) {
  const { projectId, formats, onClose } = props;
  const { done, total } = props.frames;
  const [chosen, choose] = useState<string>();
  const [media, setMedia] = useState(false);
  const isLidar = useQuery(projectQuery(projectId)).data?.kind === "lidar";
  const format = formats.find(({ name }) => name === chosen) ?? formats[0]!;
  const download = {
    leftSection: <IconDownload size={17} />,
    children: `Download ${format.title}`,
  };
  return (
    <Stack>
      <SegmentedControl
        aria-label="Format"
        data={formats.map(({ name, title }) => ({ value: name, label: title }))}
        value={format.name}
        onChange={choose}
      />
      <Text>
        {done
          ? `The file will hold ${count(done, "submitted frame")}.`
          : "No frame has been submitted yet, so there is nothing to export."}
      </Text>
      <List size="sm" c="dimmed" spacing={6}>
        <List.Item>
          Only submitted frames are exported, those found empty too.
          {done < total && ` That leaves out ${count(total - done, "frame")}.`}
        </List.Item>
        {format.caveats.map((caveat) => (
          <List.Item key={caveat}>{caveat}</List.Item>
        ))}
      </List>
      <Checkbox
        label={isLidar ? "Include the scans and photos" : "Include the photos"}
        checked={media}
        onChange={({ target }) => setMedia(target.checked)}
      />
      <Group justify="end" mt="xs">
        <Button variant="default" onClick={onClose}>
          Close
        </Button>
        {done ? (
          <Button
            component="a"
            href={`/api/projects/${projectId}/export?format=${format.name}&media=${media}`}
            download
            onClick={onClose}
            {...download}
          />
        ) : (
          <Button disabled {...download} />
        )}
      </Group>
    </Stack>
  );
}
