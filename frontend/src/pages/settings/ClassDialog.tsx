import {
  Button,
  CloseButton,
  ColorInput,
  Group,
  NativeSelect,
  Stack,
  TagsInput,
  Text,
  TextInput,
} from "@mantine/core";
import { IconPlus } from "@tabler/icons-react";
import { useState } from "react";

import type { Schemas } from "../../api/client";
import { FormDialog } from "../common/parts";
import { useProjectChange, type ObjectClass, type ProjectAnswer } from "../common/queries";
import { changes } from "./changes";

type Attribute = ObjectClass["attributes"][number];

const KINDS: { value: Attribute["kind"]; label: string }[] = [
  { value: "boolean", label: "Yes or no" },
  { value: "choice", label: "Choice" },
  { value: "text", label: "Text" },
];

// No amber, which marks flagged boxes.
// prettier-ignore
const SWATCHES = [
  "#ff6b6b", "#f783ac", "#da77f2", "#9775fa", "#4dabf7", "#3bc9db", "#38d9a9", "#69db7c", "#c0eb75", "#f1f3f5",
];

interface Props {
  entry: ObjectClass;
  save: (change: Schemas["ClassChange"]) => ProjectAnswer;
  onClose: () => void;
}

export function ClassDialog({ entry, save, onClose }: Props) {
  const [name, setName] = useState(entry.name);
  const [color, setColor] = useState(entry.color);
  const [attributes, setAttributes] = useState(entry.attributes);
  const change = useProjectChange(onClose);
  const submit = () => {
    const cleaned = attributes.map((a) => (a.kind === "choice" ? a : { ...a, options: [] }));
    const longColor = color.replace(/^#?(\w)(\w)(\w)$/, "#$1$1$2$2$3$3").replace(/^#?/, "#");
    const edited = { ...entry, name, color: longColor, attributes: cleaned };
    change.mutate(() => save(changes(entry, edited)));
  };
  return (
    <FormDialog title="Edit class" size="lg" request={change} onSubmit={submit} onClose={onClose}>
      <Group align="start">
        <TextInput
          label="Name"
          required
          withAsterisk={false}
          data-autofocus
          flex={1}
          maxLength={200}
          value={name}
          onChange={(event) => setName(event.target.value)}
        />
        <ColorInput
          label="Colour"
          w={150}
          withEyeDropper={false}
          swatches={SWATCHES}
          swatchesPerRow={SWATCHES.length}
          value={color}
          onChange={setColor}
        />
      </Group>
      <div>
        <Text size="sm" fw={600}>
          Attributes
        </Text>
        <Text size="xs" c="dimmed">
          Set on each box of this class in the editor. Values already saved keep their old name.
        </Text>
      </div>
      {attributes.map((attribute, index) => (
        <AttributeFields
          key={index}
          attribute={attribute}
          onChange={(edited) => setAttributes(attributes.with(index, edited))}
          onRemove={() => setAttributes(attributes.toSpliced(index, 1))}
        />
      ))}
      <Button
        variant="default"
        size="xs"
        mr="auto"
        leftSection={<IconPlus size={15} />}
        onClick={() => setAttributes([...attributes, { name: "", kind: "boolean", options: [] }])}
      >
        Add an attribute
      </Button>
    </FormDialog>
  );
}

interface FieldsProps {
  attribute: Attribute;
  onChange: (attribute: Attribute) => void;
  onRemove: () => void;
}

function AttributeFields({ attribute, onChange, onRemove }: FieldsProps) {
  return (
    <Stack gap={6}>
      <Group gap="xs" wrap="nowrap">
        <TextInput
          aria-label="Attribute name"
          placeholder="Name"
          required
          flex={1}
          maxLength={200}
          value={attribute.name}
          onChange={({ target }) => onChange({ ...attribute, name: target.value })}
        />
        <NativeSelect
          aria-label="Attribute kind"
          data={KINDS}
          value={attribute.kind}
          onChange={({ target }) =>
            onChange({ ...attribute, kind: target.value as Attribute["kind"] })
          }
        />
        <CloseButton aria-label="Remove the attribute" onClick={onRemove} />
      </Group>
      {attribute.kind === "choice" && (
        <TagsInput
          aria-label="Options"
          placeholder="Options, with commas"
          mr={38}
          value={attribute.options}
          onChange={(options) => onChange({ ...attribute, options })}
        />
      )}
    </Stack>
  );
}
