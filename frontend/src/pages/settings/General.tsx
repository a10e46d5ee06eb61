import { Button, Group, Text, TextInput } from "@mantine/core";
import { useMutation, useQueryClient } from "@tanstack/react-query";
import { useState } from "react";
import { useNavigate } from "react-router";

import { api, unwrap } from "../../api/client";
import { FormDialog, Panel } from "../common/parts";
import { about, aboutProject, useProject, useProjectChange } from "../common/queries";
import { useUser } from "../common/roles";
import { Refusal } from "../common/states";
import { count } from "../common/text";
import { discardUploads } from "../upload/uploads";

export function General() {
  const { project } = useProject();
  const { is_administrator } = useUser();
  const [typed, setTyped] = useState<string | null>(null);
  const [deleting, setDeleting] = useState(false);
  const rename = useProjectChange(() => setTyped(null));
  const name = typed ?? project.name;
  return (
    <>
      <Panel title="Project">
        <Group
          component="form"
          align="end"
          onSubmit={(event) => {
            event.preventDefault();
            const request = { ...about(project.id), body: { name } };
            rename.mutate(() => api.PATCH("/api/projects/{project_id}", request));
          }}
        >
          <TextInput
            label="Name"
            flex={1}
            maxLength={200}
            value={name}
            onChange={(event) => setTyped(event.target.value)}
          />
          <Button
            type="submit"
            disabled={!name.trim() || name === project.name}
            loading={rename.isPending}
          >
            Rename
          </Button>
        </Group>
        <Refusal error={rename.error} />
      </Panel>
      {is_administrator && (
        <Panel
          title="Delete the project"
          text="Removes its frames, its labels and all that it has learned, for everyone. This cannot be undone."
          aside={
            <Button color="red.5" variant="outline" onClick={() => setDeleting(true)}>
              Delete project
            </Button>
          }
        />
      )}
      {deleting && <DeleteDialog onClose={() => setDeleting(false)} />}
    </>
  );
}

const squeezed = (text: string) => text.trim().replace(/\s+/g, " ").normalize();

function DeleteDialog({ onClose }: { onClose: () => void }) {
  const { project, progress } = useProject();
  const navigate = useNavigate();
  const client = useQueryClient();
  const [typed, setTyped] = useState("");
  const remove = useMutation({
    mutationFn: () => unwrap(api.DELETE("/api/projects/{project_id}", about(project.id))),
    async onSuccess() {
      discardUploads([project.id]);
      client.removeQueries({ queryKey: ["projects"] });
      await navigate("/", { replace: true });
      client.removeQueries({ queryKey: aboutProject(project.id) });
    },
  });
  return (
    <FormDialog
      title="Delete the project?"
      action="Delete for good"
      color="red"
      ready={squeezed(typed) === squeezed(project.name)}
      request={remove}
      onSubmit={() => remove.mutate()}
      onClose={onClose}
    >
      <Text size="sm">
        <b>{project.name}</b> will be gone, with the labels of{" "}
        {count(progress.frames.done, "submitted frame")} and every draft. Export first if you may
        want them again.
      </Text>
      <TextInput
        label="Type the project’s name to confirm"
        data-autofocus
        value={typed}
        onChange={(event) => setTyped(event.target.value)}
      />
    </FormDialog>
  );
}
