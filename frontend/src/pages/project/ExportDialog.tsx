import { Button, Group, List, Modal, Stack, Text } from "@mantine/core";
import { IconDownload } from "@tabler/icons-react";

import type { Schemas } from "../../api/client";
import { count } from "../common/text";

interface Props {
  projectId: number;
  frames: Schemas["FrameCounts"];
  onClose: () => void;
}

export function ExportDialog({ projectId, frames: { done, total }, onClose }: Props) {
  const download = { leftSection: <IconDownload size={17} />, children: "Download COCO JSON" };
  return (
    <Modal opened onClose={onClose} title={<b>Export as COCO</b>}>
      <Stack>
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
          <List.Item>Ignore regions are left out.</List.Item>
          <List.Item>Photos are not included; the file refers to them by name.</List.Item>
        </List>
        <Group justify="end" mt="xs">
          <Button variant="default" onClick={onClose}>
            Close
          </Button>
          {done ? (
            <Button
              component="a"
              href={`/api/projects/${projectId}/export?format=coco`}
              download
              onClick={onClose}
              {...download}
            />
          ) : (
            <Button disabled {...download} />
          )}
        </Group>
      </Stack>
    </Modal>
  );
}
