import { Box, Button, Group, NativeSelect, Stack, Text, TextInput } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import createClient from "openapi-fetch";
import { useId, useState } from "react";

import { api, unwrap, type Schemas } from "../../api/client";
import { Panel } from "../common/parts";
import { about, useProject, useProjectChange } from "../common/queries";
import { Pending, Refusal } from "../common/states";
import { changes } from "./changes";
import css from "./settings.module.css";

type Settings = Schemas["FusionSettings"];
type Key = keyof Settings;

interface Property {
  description: string;
  default: string | number;
  enum?: string[];
  minimum?: number;
  exclusiveMinimum?: number;
  maximum?: number;
}

const learned = (settings: Settings) => settings.method === "learned";
const vote = (settings: Settings) => settings.method === "vote";
const rule = (name: Settings["flag_rule"]) => (settings: Settings) =>
  vote(settings) && settings.flag_rule === name;

const FIELDS: Record<Key, [label: string, applies: (settings: Settings) => boolean]> = {
  method: ["Method", () => true],
  flagged_share: ["Share to flag", learned],
  missed_seconds: ["Cost of a missed box", learned],
  loose_seconds: ["Cost of a loose box", learned],
  wrong_class_seconds: ["Cost of a wrong class", learned],
  false_seconds: ["Cost of a false alarm", learned],
  combiner: ["Label combiner", vote],
  flag_rule: ["Flag rule", vote],
  flag_threshold: ["Threshold", rule("threshold")],
  flag_margin: ["Margin", rule("margin")],
  flag_entropy: ["Entropy", rule("entropy")],
};

const CAPTIONS: Record<string, string> = {
  learned: "Learned fusion",
  vote: "Majority vote (F-SAL)",
  naive_bayes: "Naive Bayes",
  bks: "Behaviour knowledge space",
};
const caption = (value: string) =>
  CAPTIONS[value] ?? value.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());

interface OpenApi {
  components: { schemas: { FusionSettings: { properties: Record<Key, Property> } } };
}
interface SchemaPath {
  "/api/openapi.json": {
    get: { responses: { 200: { content: { "application/json": OpenApi } } } };
  };
}

/** Descriptions, choices, limits and defaults are the server's, so they are written only once. */
async function fetchProperties() {
  const schema = await unwrap(createClient<SchemaPath>().GET("/api/openapi.json"));
  return schema.components.schemas.FusionSettings.properties;
}

export function Fusion() {
  const { project } = useProject();
  const query = useQuery({ queryKey: ["fusion"], queryFn: fetchProperties, staleTime: Infinity });
  const [typed, setTyped] = useState<Partial<Record<Key, string>>>({});
  const save = useProjectChange(() => setTyped({}));
  const properties = query.data;
  if (!properties) return <Pending query={query} />;

  const text = (key: Key) => typed[key] ?? String(project.fusion[key]);
  const read = (keys: Key[]): Settings =>
    Object.fromEntries(
      keys.map((key) => [key, properties[key].enum ? text(key) : parseFloat(text(key))]),
    );
  const keys = Object.keys(FIELDS) as Key[];
  const all = read(keys);
  const shown = keys.filter((key) => FIELDS[key][1](all));
  const fusion = changes(project.fusion, read(shown));
  const changed = Object.keys(fusion).length > 0;
  return (
    <Panel
      title="Fusion"
      text="How the detectors’ boxes become one proposal, and which of them are flagged. A change applies to frames that nobody has started."
    >
      <Stack
        component="form"
        onSubmit={(event) => {
          event.preventDefault();
          const request = { ...about(project.id), body: { fusion } };
          save.mutate(() => api.PATCH("/api/projects/{project_id}", request));
        }}
      >
        {shown.map((key) => (
          <Setting
            key={key}
            label={FIELDS[key][0]}
            property={properties[key]}
            value={text(key)}
            onChange={(value) => setTyped({ ...typed, [key]: value })}
          />
        ))}
        <Refusal error={save.error} />
        <Group justify="end" className={css.row}>
          <Text size="sm" c="dimmed" role="status">
            {changed ? "Not saved yet" : save.isSuccess && "Saved"}
          </Text>
          <Button variant="default" disabled={!changed} onClick={() => setTyped({})}>
            Discard
          </Button>
          <Button type="submit" disabled={!changed} loading={save.isPending}>
            Save
          </Button>
        </Group>
      </Stack>
    </Panel>
  );
}

interface SettingProps {
  label: string;
  property: Property;
  value: string;
  onChange: (value: string) => void;
}

function Setting({ label, property, value, onChange }: SettingProps) {
  const id = useId();
  const usual = String(property.default);
  const input = {
    id,
    value,
    w: 260,
    onChange: (event: { target: { value: string } }) => onChange(event.target.value),
  };
  return (
    <Group className={css.row} gap="xs" style={{ columnGap: 40 }}>
      <Box flex="1 1 280px">
        <Text component="label" htmlFor={id} size="sm" fw={600}>
          {label}
        </Text>
        <Text size="sm" c="dimmed">
          {property.description} {value !== usual && `Default: ${caption(usual)}.`}
        </Text>
      </Box>
      {property.enum ? (
        <NativeSelect
          {...input}
          data={property.enum.map((choice) => ({ value: choice, label: caption(choice) }))}
        />
      ) : (
        <TextInput
          {...input}
          type="number"
          step="any"
          required
          min={property.minimum ?? property.exclusiveMinimum}
          max={property.maximum}
        />
      )}
    </Group>
  );
}
