import {
  Group,
  MultiSelect,
  NumberInput,
  Radio,
  SegmentedControl,
  Stack,
  Text,
  TextInput,
} from "@mantine/core";
import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { useState } from "react";

import { api, unwrap, type Schemas } from "../../../api/client";
import { FormDialog } from "../../common/parts";
import { about, activeClasses, useProject } from "../../common/queries";
import { count, number } from "../../common/text";
import { embedderQuery, type Embedder } from "../queries";
import { roundsQuery, STRATEGIES, type Round, type Settings, type Strategy } from "./queries";
import css from "./rounds.module.css";

interface Props {
  selection: Schemas["SelectionOut"];
  /** To start from. */
  like: Settings;
  onStarted: (round: Round) => void;
  onClose: () => void;
}

function whyNot(strategy: Strategy, embedder?: Embedder): string | null {
  if (!embedder || strategy === "default" || strategy === "random") return null;
  if (!embedder.photos) return "Needs embeddings; see the Explore page.";
  return strategy === "closed-world" ? embedder.no_text_reason : null;
}

export function NewRound({ selection, like, onStarted, onClose }: Props) {
  const { project } = useProject();
  const client = useQueryClient();
  const embedder = useQuery(embedderQuery(project.id)).data;
  const [form, setForm] = useState({
    strategy: like.strategy ?? "default",
    unit: like.unit ?? "frames",
    measure: like.count ? "count" : "percent",
    size: (like.count ?? like.percent ?? 10) as number | string,
    seed: (like.seed ?? 0) as number | string,
    threshold: (like.threshold ?? "") as number | string,
    leaveOut: like.leave_out ?? [],
    classesPerImage: (like.classes_per_image ?? 1) as number | string,
    name: "",
  });
  const field = <Key extends keyof typeof form>(key: Key) => ({
    value: form[key],
    onChange: (value: (typeof form)[Key]) => setForm((old) => ({ ...old, [key]: value })),
  });
  const { strategy, unit, measure } = form;
  const size = Number(form.size);
  const mines = strategy === "closed-world";
  const clusters = mines || strategy === "open-world";
  const start = useMutation({
    mutationFn() {
      const body: Schemas["NewRound"] = {
        strategy,
        unit,
        [measure]: size,
        seed: Number(form.seed),
        name: form.name.trim() || null,
        threshold: clusters && form.threshold !== "" ? Number(form.threshold) : null,
        ...(mines && {
          leave_out: form.leaveOut,
          classes_per_image: Number(form.classesPerImage) || 1,
        }),
      };
      return unwrap(api.POST("/api/projects/{project_id}/rounds", { ...about(project.id), body }));
    },
    async onSuccess(round) {
      await client.invalidateQueries(roundsQuery(project.id));
      onStarted(round);
    },
  });
  const left = selection[`${unit}_left`];
  const wanted = measure === "count" ? size : Math.ceil((size * selection[unit]) / 100);
  const whole = { allowDecimal: false, allowNegative: false };
  return (
    <FormDialog
      title="New round"
      action="Preview"
      size="lg"
      ready={size > 0}
      request={start}
      onSubmit={start.mutate}
      onClose={onClose}
    >
      <div>
        <Group gap="xs" align="end">
          <NumberInput
            label="How many"
            w={120}
            min={0}
            allowDecimal={measure === "percent"}
            thousandSeparator=","
            data-autofocus
            {...field("size")}
          />
          <SegmentedControl
            aria-label="Measure"
            data={[
              { value: "percent", label: "Percent" },
              { value: "count", label: "Count" },
            ]}
            {...field("measure")}
          />
          <SegmentedControl
            aria-label="Unit"
            data={[
              { value: "frames", label: "Frames" },
              { value: "scenes", label: "Scenes", disabled: !selection.scenes_left },
            ]}
            {...field("unit")}
          />
        </Group>
        <Text size="xs" c="dimmed" mt={6}>
          That is {number(Math.min(wanted, left))} of the {count(left, unit.slice(0, -1))} left to
          pick.
        </Text>
      </div>
      <Radio.Group label="Strategy" value={strategy} onChange={field("strategy").onChange}>
        <Stack gap={6} mt={4}>
          {Object.entries(STRATEGIES).map(([value, { label, text }]) => {
            const reason = whyNot(value as Strategy, embedder);
            return (
              <Radio
                key={value}
                className={css.strategy}
                value={value}
                label={label}
                description={reason ?? text}
                disabled={!!reason}
              />
            );
          })}
        </Stack>
      </Radio.Group>
      {mines && (
        <Group align="start" grow>
          <MultiSelect
            label="Classes to leave out"
            description="The commonest, which absorb most images"
            searchable
            limit={100}
            data={activeClasses(project).map(({ name }) => name)}
            {...field("leaveOut")}
          />
          <NumberInput
            label="Classes per image"
            description="VisLED gives each image one"
            min={1}
            max={10}
            {...whole}
            {...field("classesPerImage")}
          />
        </Group>
      )}
      <Group align="start" grow>
        <TextInput
          label="Name"
          placeholder="Optional"
          maxLength={200}
          value={form.name}
          onChange={(event) => field("name").onChange(event.target.value)}
        />
        {clusters && (
          <NumberInput
            label="Threshold"
            placeholder="From the data"
            min={0}
            max={2}
            step={0.01}
            hideControls
            {...field("threshold")}
          />
        )}
        <NumberInput label="Seed" {...whole} {...field("seed")} />
      </Group>
    </FormDialog>
  );
}
