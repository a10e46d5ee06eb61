import { Button, Radio, Stack, Table, Text, TextInput } from "@mantine/core";
import { IconUserPlus } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { api, unwrap, type Schemas } from "../../api/client";
import { FormDialog, Panel } from "../common/parts";
import { about } from "../common/queries";
import { ROLE_ORDER, ROLES, type Role } from "../common/roles";
import { Refusal } from "../common/states";
import { day } from "../common/text";
import { List, RowButton, SecretDialog, useChange } from "./parts";

/** Without a project, these are the invitations to be an administrator. */
interface Scope {
  projectId?: number;
}

const keyOf = ({ projectId }: Scope) => ["invitations", projectId ?? "administrators"];

function callsOf({ projectId: project_id }: Scope) {
  if (project_id === undefined) {
    const path = "/api/administrator-invitations";
    return {
      list: () => unwrap(api.GET(path)),
      invite: (note?: string) => unwrap(api.POST(path, { body: { note } })),
      withdraw: (invitation_id: number) =>
        unwrap(api.DELETE(`${path}/{invitation_id}`, { params: { path: { invitation_id } } })),
    };
  }
  const path = "/api/projects/{project_id}/invitations";
  return {
    list: () => unwrap(api.GET(path, about(project_id))),
    invite: (note?: string, role?: Role) =>
      unwrap(api.POST(path, { ...about(project_id), body: { note, role } })),
    withdraw: (invitation_id: number) =>
      unwrap(
        api.DELETE(`${path}/{invitation_id}`, { params: { path: { project_id, invitation_id } } }),
      ),
  };
}

export function OpenInvitations(scope: Scope) {
  const { list, withdraw } = callsOf(scope);
  const open = useQuery({ queryKey: keyOf(scope), queryFn: list, refetchInterval: 10_000 });
  const change = useChange(keyOf(scope));
  if (!open.data?.length) return <Refusal error={open.error} />;
  return (
    <Panel title="Open invitations" text="Each works once, for whoever opens it first.">
      <Refusal error={change.error} />
      <List columns={["For", "Role", "Invited by", "Expires"]}>
        {open.data.map(({ id, note, role, invited_by, expires_at }) => (
          <Table.Tr key={id}>
            <Table.Th scope="row">{note || "Anyone with the link"}</Table.Th>
            <Table.Td>{role ? ROLES[role].label : "Administrator"}</Table.Td>
            <Table.Td c="dimmed">{invited_by}</Table.Td>
            <Table.Td c="dimmed">{day(expires_at)}</Table.Td>
            <Table.Td>
              <RowButton onClick={() => change.mutate(() => withdraw(id))}>Withdraw</RowButton>
            </Table.Td>
          </Table.Tr>
        ))}
      </List>
    </Panel>
  );
}

export function InviteButton(scope: Scope) {
  const [opened, setOpened] = useState(false);
  return (
    <>
      <Button leftSection={<IconUserPlus size={17} />} onClick={() => setOpened(true)}>
        {scope.projectId === undefined ? "Invite an administrator" : "Invite"}
      </Button>
      {opened && <InviteDialog scope={scope} onClose={() => setOpened(false)} />}
    </>
  );
}

function InviteDialog({ scope, onClose }: { scope: Scope; onClose: () => void }) {
  const [note, setNote] = useState("");
  const [role, setRole] = useState<Role>("annotator");
  const create = useChange<Schemas["IssuedInvitation"]>(keyOf(scope));
  if (create.data) {
    const { url, expires_at } = create.data;
    return (
      <SecretDialog title="Send them this link" label="Link" secret={url} onClose={onClose}>
        It works once, until {day(expires_at)}, with a new account or one that they already have.
      </SecretDialog>
    );
  }
  return (
    <FormDialog
      title="Invite someone"
      action="Create link"
      request={create}
      onSubmit={() => create.mutate(() => callsOf(scope).invite(note.trim() || undefined, role))}
      onClose={onClose}
    >
      <TextInput
        label="Who it is for"
        description="Optional. It only helps you tell open invitations apart."
        data-autofocus
        maxLength={200}
        value={note}
        onChange={(event) => setNote(event.target.value)}
      />
      {scope.projectId === undefined ? (
        <Text size="sm">
          An administrator leads every project and manages every account. For less, invite them from
          a project’s settings.
        </Text>
      ) : (
        <Radio.Group label="Role" value={role} onChange={setRole}>
          <Stack gap="sm" mt="xs">
            {ROLE_ORDER.map((key) => (
              <Radio key={key} value={key} label={ROLES[key].label} description={ROLES[key].may} />
            ))}
          </Stack>
        </Radio.Group>
      )}
    </FormDialog>
  );
}
