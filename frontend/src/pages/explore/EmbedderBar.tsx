import { Autocomplete, Button, Group, Loader, Progress, Stack, Text } from "@mantine/core";
import { IconAlertTriangle, IconPlayerPause } from "@tabler/icons-react";
import { useMutation, useQueryClient } from "@tanstack/react-query";
import { useState } from "react";

import { api, unwrap } from "../../api/client";
import common from "../common/common.module.css";
import { FormDialog } from "../common/parts";
import { about, useProject } from "../common/queries";
import { useRole } from "../common/roles";
import { Refusal } from "../common/states";
import { count, number } from "../common/text";
import css from "./explore.module.css";
import { embedderQuery, mapQuery, type Embedder } from "./queries";

function useEmbedderChange(onSuccess?: () => void) {
  const { id } = useProject().project;
  const client = useQueryClient();
  return useMutation({
    mutationFn: async (change: "pause" | "resume" | { spec: string }) => {
      const path = "/api/projects/{project_id}/embedder";
      if (typeof change === "string") await unwrap(api.POST(`${path}/${change}`, about(id)));
      else await unwrap(api.PUT(path, { ...about(id), body: change }));
    },
    async onSuccess() {
      await Promise.all([
        client.invalidateQueries(embedderQuery(id)),
        client.invalidateQueries(mapQuery(id)),
      ]);
      onSuccess?.();
    },
  });
}

/** One click for each suggested model, unless the switch would discard embeddings. */
export function EmbedderChoices({ embedder }: { embedder: Embedder }) {
  const change = useEmbedderChange();
  const [offered, setOffered] = useState<string | null>(null);
  const choose = (spec: string) => (embedder.photos ? setOffered(spec) : change.mutate({ spec }));
  if (!useRole().leads) return <Text size="sm">A lead of the project can choose the model.</Text>;
  return (
    <Stack gap="xs" w="100%" maw={900}>
      <div className={css.choices}>
        {embedder.suggestions.map(({ spec, description }) => (
          <button key={spec} disabled={change.isPending} onClick={() => choose(spec)}>
            <b>Use {description.split(": ")[0]}</b>
            <span>{description.split(": ")[1]}</span>
          </button>
        ))}
        <button onClick={() => setOffered("")}>
          <b>Another model…</b>
          <span>from open_clip, transformers or timm</span>
        </button>
      </div>
      <Refusal error={change.error} />
      {offered !== null && (
        <EmbedderDialog embedder={embedder} offered={offered} onClose={() => setOffered(null)} />
      )}
    </Stack>
  );
}

interface DialogProps {
  embedder: Embedder;
  offered?: string;
  onClose: () => void;
}

export function EmbedderDialog({ embedder, offered = "", onClose }: DialogProps) {
  const [spec, setSpec] = useState(offered);
  const change = useEmbedderChange(onClose);
  return (
    <FormDialog
      title="Choose the embedder"
      action="Embed with this model"
      ready={spec.trim() !== ""}
      request={change}
      onSubmit={() => change.mutate({ spec: spec.trim() })}
      onClose={onClose}
    >
      <Autocomplete
        label="Model"
        description="open_clip:ARCHITECTURE/TAG, hf:OWNER/MODEL or timm:NAME"
        data={embedder.suggestions.map((suggestion) => suggestion.spec)}
        value={spec}
        onChange={setSpec}
        openOnFocus={false}
        data-autofocus
      />
      {embedder.photos > 0 && (
        <Text size="sm" c="amber.4">
          Another model discards the {count(embedder.photos, "embedding")} of {embedder.spec}.
          Rounds and labels stay.
        </Text>
      )}
    </FormDialog>
  );
}

/** Shows only while there is something to say. */
export function EmbedderBar({ embedder }: { embedder: Embedder }) {
  const { state, spec, frames, frames_waiting, frames_failed, failures, stalled } = embedder;
  const change = useEmbedderChange();
  const { leads } = useRole();
  const act = (label: string, action: Parameters<typeof change.mutate>[0]) =>
    leads && (
      <Button
        size="xs"
        variant="default"
        loading={change.isPending}
        onClick={() => change.mutate(action)}
      >
        {label}
      </Button>
    );
  const retry = spec && act("Try again", { spec });
  if (state === "unavailable") {
    return (
      <Stack role="alert" className={`${common.panel} ${common.text}`} gap="sm">
        <Group gap="sm">
          <IconAlertTriangle size={20} color="var(--mantine-color-amber-5)" />
          <Text fw={600} flex={1}>
            {spec} cannot be loaded
          </Text>
          {retry}
        </Group>
        <Text size="sm" c="dimmed" maw={900}>
          The cause: {embedder.error}
        </Text>
        <EmbedderChoices embedder={embedder} />
        <Refusal error={change.error} />
      </Stack>
    );
  }
  if (state === "off" || (state === "ready" && !frames_failed)) return null;
  const busy = (state === "loading" || state === "running") && !stalled;
  const headlines = {
    loading: "Loading the embedder",
    running: "Embedding",
    paused: "Embedding is paused",
    ready: "Embedding is finished",
  };
  const done = frames - frames_waiting - frames_failed;
  return (
    <Stack component="section" aria-label="Embedding" className={common.panel} py="sm" gap="xs">
      <Group gap="sm">
        {busy && <Loader size={18} color="cyan" />}
        {state === "paused" && <IconPlayerPause size={20} color="var(--mantine-color-amber-5)" />}
        <Text size="sm" fw={600} role="status">
          {stalled ? "Waiting for a model worker" : headlines[state]}
        </Text>
        <Text size="sm" c="dimmed" flex="1 1 200px">
          {spec}
          {state !== "loading" && ` · ${number(done)} of ${count(frames, "frame")}`}
          {stalled && " · None is running. A server started with --no-detectors has none."}
        </Text>
        {state === "running" && act("Pause", "pause")}
        {state === "paused" && act("Resume", "resume")}
        {state === "ready" && retry}
      </Group>
      {frames_waiting > 0 && (
        <Progress
          size={6}
          color={busy ? "cyan" : "dark.3"}
          aria-label="Embedded"
          value={(100 * done) / frames}
        />
      )}
      {frames_failed > 0 && (
        <Text component="details" size="xs" c="red.4" className={common.text}>
          <summary>{count(frames_failed, "frame")} could not be embedded</summary>
          {failures.map(({ frame, error }) => (
            <div key={frame}>
              <b>{frame}</b>: {error}
            </div>
          ))}
        </Text>
      )}
      <Refusal error={change.error} />
    </Stack>
  );
}
