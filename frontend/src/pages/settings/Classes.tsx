import { Badge, Button, Group, Table, Text, Textarea, TextInput } from "@mantine/core";
import { IconPlus, IconSearch } from "@tabler/icons-react";
import { useState } from "react";

import { api, type Schemas } from "../../api/client";
import { ClassName, FormDialog, Panel, Tags } from "../common/parts";
import { about, useProject, useProjectChange, type ObjectClass } from "../common/queries";
import { Refusal } from "../common/states";
import { contains, count, parseNames } from "../common/text";
import { usePaged } from "../common/usePaged";
import { ClassDialog } from "./ClassDialog";
import { detectorsByClass, unknownClasses } from "./coverage";

const PAGE_SIZE = 25;

export function Classes() {
  const { project } = useProject();
  const [search, setSearch] = useState("");
  const [dialog, setDialog] = useState<ObjectClass | "add" | null>(null);
  const close = () => setDialog(null);
  const archive = useProjectChange();
  const found = project.classes.filter(({ name }) => contains(name, search));
  const { shown, pager, showLast } = usePaged(found, PAGE_SIZE);
  const known = detectorsByClass(project);
  const unknown = new Set(unknownClasses(project));
  const patch = (class_id: number, body: Schemas["ClassChange"]) =>
    api.PATCH("/api/projects/{project_id}/classes/{class_id}", {
      params: { path: { project_id: project.id, class_id } },
      body,
    });
  return (
    <Panel
      title="Classes"
      text="Renaming changes only the caption. An archived class is no longer proposed or offered, but its boxes stay."
      aside={
        <Button leftSection={<IconPlus size={17} />} onClick={() => setDialog("add")}>
          Add classes
        </Button>
      }
    >
      {project.classes.length > PAGE_SIZE && (
        <TextInput
          type="search"
          aria-label="Search classes"
          placeholder={`Search ${count(project.classes.length, "class", "classes")}`}
          leftSection={<IconSearch size={16} />}
          value={search}
          onChange={(event) => setSearch(event.target.value)}
        />
      )}
      <Refusal error={archive.error} />
      {found.length ? (
        <Table.ScrollContainer minWidth={560} type="native">
          <Table highlightOnHover>
            <Table.Thead>
              <Table.Tr>
                <Table.Th>Class</Table.Th>
                <Table.Th>Attributes</Table.Th>
                <Table.Th>Known to</Table.Th>
                <Table.Th aria-label="Actions" w={160} />
              </Table.Tr>
            </Table.Thead>
            <Table.Tbody>
              {shown.map((entry) => {
                const { id, archived, attributes } = entry;
                return (
                  <Table.Tr key={id}>
                    <Table.Th scope="row" fw={500} opacity={archived ? 0.5 : 1}>
                      <ClassName entry={entry} />
                    </Table.Th>
                    <Table.Td>
                      <Tags names={attributes.map(({ name }) => name)} most={4} />
                    </Table.Td>
                    <Table.Td c={unknown.has(entry) ? "amber.4" : "dimmed"}>
                      {archived ? (
                        <Badge variant="light" color="gray" size="sm">
                          Archived
                        </Badge>
                      ) : known.has(id) ? (
                        count(known.get(id)!, "detector")
                      ) : (
                        "no detector"
                      )}
                    </Table.Td>
                    <Table.Td ta="right">
                      <Button variant="subtle" size="compact-sm" onClick={() => setDialog(entry)}>
                        Edit
                      </Button>
                      <Button
                        variant="subtle"
                        color="gray"
                        size="compact-sm"
                        onClick={() => archive.mutate(() => patch(id, { archived: !archived }))}
                      >
                        {archived ? "Restore" : "Archive"}
                      </Button>
                    </Table.Td>
                  </Table.Tr>
                );
              })}
            </Table.Tbody>
          </Table>
        </Table.ScrollContainer>
      ) : (
        <Text c="dimmed" size="sm" ta="center" py="xl">
          {search ? "No class matches." : "There are no classes yet."}
        </Text>
      )}
      {pager && <Group justify="end">{pager}</Group>}
      {dialog === "add" ? (
        <AddClasses
          onClose={close}
          onAdded={() => {
            close();
            setSearch("");
            showLast();
          }}
        />
      ) : (
        dialog && (
          <ClassDialog entry={dialog} save={(body) => patch(dialog.id, body)} onClose={close} />
        )
      )}
    </Panel>
  );
}

function AddClasses({ onAdded, onClose }: { onAdded: () => void; onClose: () => void }) {
  const { project } = useProject();
  const [list, setList] = useState("");
  const add = useProjectChange(onAdded);
  const taken = new Set(project.classes.map(({ name }) => name));
  const listed = parseNames(list);
  const names = listed.filter((name) => !taken.has(name));
  const post = (name: string) =>
    api.POST("/api/projects/{project_id}/classes", { ...about(project.id), body: { name } });
  // One after the other, since the order of the classes gives their numbers in an export.
  const postAll = async () => {
    let answer = await post(names[0]!);
    for (const name of names.slice(1)) if (answer.response.ok) answer = await post(name);
    return answer;
  };
  return (
    <FormDialog
      title="Add classes"
      action="Add"
      ready={names.length > 0}
      request={add}
      onSubmit={() => add.mutate(postAll)}
      onClose={onClose}
    >
      <Textarea
        label="Names"
        description="One to a line, or with commas."
        data-autofocus
        autosize
        minRows={3}
        maxRows={10}
        value={list}
        onChange={(event) => setList(event.target.value)}
      />
      {names.length > 0 && <Tags names={names} most={20} />}
      {names.length < listed.length && (
        <Text size="xs" c="dimmed" lineClamp={3}>
          Already in the project: {listed.filter((name) => taken.has(name)).join(", ")}
        </Text>
      )}
    </FormDialog>
  );
}
