import { Alert, List, ScrollArea, Stack, Text } from "@mantine/core";

import type { Schemas } from "../../api/client";
import { count, number } from "../common/text";
import type { ImportReport } from "./importFiles";

const MOST_LISTED = 100;

export function ImportOutcome({ report }: { report: ImportReport }) {
  const { format, created, imported, objects, unchanged, kept, unmatched, errors, notes } = report;
  const would = report.dry_run ? " would be" : "";
  return (
    <Stack gap="sm" role="status">
      <Text>
        {format}:{" "}
        {imported
          ? `${count(imported, "frame")}${would} imported, with ${count(objects, "box", "boxes")}.`
          : `nothing${would || " was"} imported.`}
        {created > 0 && ` ${count(created, "photo")}${would} added.`}
        {unchanged > 0 && ` ${count(unchanged, "frame")} had these boxes already.`}
        {report.dry_run && " Nothing has been changed yet."}
      </Text>
      <Named color="red" title="Not imported" entries={errors} />
      <Named color="yellow" title="Left as people had them" entries={kept} />
      <Named color="gray" title="Matched no frame" entries={unmatched} />
      <List size="sm" c="dimmed" spacing={4}>
        {notes.map((note) => (
          <List.Item key={note}>{note}.</List.Item>
        ))}
      </List>
    </Stack>
  );
}

function Named(props: { color: string; title: string; entries: Schemas["FrameError"][] }) {
  const { color, title, entries } = props;
  if (!entries.length) return null;
  return (
    <Alert color={color} title={`${title} (${number(entries.length)})`} p="sm">
      <ScrollArea.Autosize mah={130} type="auto">
        {entries.slice(0, MOST_LISTED).map(({ name, message }, row) => (
          <Text key={row} size="sm" style={{ overflowWrap: "anywhere" }}>
            <b>{name}</b>: {message}
          </Text>
        ))}
        {entries.length > MOST_LISTED && (
          <Text size="sm">and {number(entries.length - MOST_LISTED)} more</Text>
        )}
      </ScrollArea.Autosize>
    </Alert>
  );
}
