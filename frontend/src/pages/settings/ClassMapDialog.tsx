import { Group, SegmentedControl, Select, Stack, Text, TextInput } from "@mantine/core";
import { IconArrowRight, IconSearch } from "@tabler/icons-react";
import { useState } from "react";

import { FormDialog } from "../common/parts";
import { useProject, useProjectChange } from "../common/queries";
import { contains } from "../common/text";
import { usePaged } from "../common/usePaged";
import type { DetectorDialogProps } from "./DetectorDialogs";

export function ClassMapDialog({ detector, save, onClose }: DetectorDialogProps) {
  const { classes } = useProject().project;
  const [edits, setEdits] = useState<ReadonlyMap<number, number | null>>(new Map());
  const [search, setSearch] = useState("");
  const [use, setUse] = useState("All");
  const change = useProjectChange(onClose);
  const class_map = detector.class_map.map((old, i) => (edits.has(i) ? edits.get(i)! : old));
  const rows = detector.classes
    .map((name, index) => ({ name, index }))
    .filter(({ name }) => contains(name, search))
    .filter(({ index }) => use !== (detector.class_map[index] === null ? "Used" : "Unused"));
  const { shown, pager } = usePaged(rows, 10);
  const options = classes.map(({ id, name, archived }) => ({
    value: String(id),
    label: archived ? `${name} (archived)` : name,
  }));
  return (
    <FormDialog
      title={`Class map of ${detector.name}`}
      size="lg"
      ready={edits.size > 0}
      request={change}
      onSubmit={() => change.mutate(() => save({ class_map }))}
      onClose={onClose}
    >
      <Text size="sm" c="dimmed">
        Which of the project’s classes each of the detector’s means. Several may mean the same one.
        Saving recounts what has been learned; nothing is detected again.
      </Text>
      <Group>
        <TextInput
          type="search"
          aria-label="Search the detector’s classes"
          placeholder="Search"
          data-autofocus
          flex={1}
          leftSection={<IconSearch size={16} />}
          value={search}
          onChange={(event) => setSearch(event.target.value)}
          onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
        />
        <SegmentedControl data={["All", "Used", "Unused"]} value={use} onChange={setUse} />
      </Group>
      <Stack gap={6}>
        {shown.map(({ name, index }) => (
          <Group key={index} wrap="nowrap" gap="sm">
            <Text size="sm" flex={1} truncate title={name}>
              {name}
            </Text>
            <IconArrowRight size={16} color="var(--mantine-color-dark-3)" />
            <Select
              aria-label={`${name} means`}
              placeholder="Not used"
              w="55%"
              searchable
              clearable
              autoSelectOnBlur
              selectFirstOptionOnChange
              allowDeselect={false}
              clearButtonProps={{ "aria-label": `Do not use ${name}`, "aria-hidden": false }}
              limit={100}
              nothingFoundMessage="The project has no such class"
              data={options}
              value={class_map[index]?.toString() ?? null}
              onChange={(id) =>
                setEdits(new Map(edits).set(index, id === null ? null : Number(id)))
              }
            />
          </Group>
        ))}
        {!rows.length && (
          <Text c="dimmed" size="sm" ta="center" py="md">
            No class matches.
          </Text>
        )}
      </Stack>
      {pager}
    </FormDialog>
  );
}
