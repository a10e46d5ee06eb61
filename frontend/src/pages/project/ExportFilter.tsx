import { MultiSelect, SimpleGrid, TagsInput, TextInput } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";

import type { Project } from "../common/queries";
import { membersQuery } from "../common/roles";
import { roundsQuery } from "../explore/rounds/queries";
import type { Filter } from "./exportChoices";

interface Props {
  project: Project;
  filter: Filter;
  onChange: (filter: Filter) => void;
}

export function ExportFilter({ project, filter, onChange }: Props) {
  const members = useQuery(membersQuery(project.id)).data ?? [];
  const rounds = useQuery(roundsQuery(project.id)).data;
  const field = (key: Exclude<keyof Filter, "since">, hint: string) => ({
    value: filter[key],
    placeholder: filter[key].length ? undefined : hint,
    onChange: (values: string[]) => onChange({ ...filter, [key]: values }),
  });
  return (
    <SimpleGrid cols={2} verticalSpacing="xs">
      <TagsInput label="Scenes" splitChars={[]} {...field("scenes", "A name, then Enter")} />
      <TagsInput label="Frame names" splitChars={[]} {...field("names", "Such as night/*")} />
      <MultiSelect
        label="Objects of the classes"
        searchable
        data={project.classes.map(({ name }) => name)}
        {...field("classes", "All")}
      />
      <TagsInput
        label="Annotators"
        splitChars={[]}
        data={members.map(({ name }) => name)}
        {...field("annotators", "Everyone")}
      />
      <MultiSelect
        label="Rounds"
        data={(rounds ?? []).map(({ number }) => ({
          value: `${number}`,
          label: `Round ${number}`,
        }))}
        nothingFoundMessage="There are no rounds"
        {...field("rounds", "Any or none")}
      />
      <TextInput
        label="Since"
        type="datetime-local"
        value={filter.since}
        onChange={({ target }) => onChange({ ...filter, since: target.value })}
      />
    </SimpleGrid>
  );
}
