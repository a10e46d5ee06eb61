import { Button, NativeSelect, Table, Text, TextInput } from "@mantine/core";
import { IconPlus } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { api, unwrap, type Schemas } from "../../api/client";
import { FormDialog, Panel } from "../common/parts";
import { useUser } from "../common/roles";
import { Pending } from "../common/states";
import { day } from "../common/text";
import { usePaged } from "../common/usePaged";
import { List, RowButton, SecretDialog, useChange, useConfirmation } from "./parts";

const TOKENS = ["tokens"];
const LIFETIMES = [
  { value: "30", label: "30 days" },
  { value: "90", label: "90 days" },
  { value: "365", label: "A year" },
  { value: "", label: "Until revoked" },
];

export function TokenList({ userId: user_id }: { userId: number }) {
  const own = useUser().id === user_id;
  const tokens = useQuery({
    queryKey: [...TOKENS, user_id],
    queryFn: () =>
      unwrap(
        own
          ? api.GET("/api/account/tokens")
          : api.GET("/api/users/{user_id}/tokens", { params: { path: { user_id } } }),
      ),
  });
  const revoke = (token_id: string) =>
    own
      ? api.DELETE("/api/account/tokens/{token_id}", { params: { path: { token_id } } })
      : api.DELETE("/api/users/{user_id}/tokens/{token_id}", {
          params: { path: { user_id, token_id } },
        });
  const { ask, dialog } = useConfirmation(TOKENS);
  const { shown, pager } = usePaged(tokens.data ?? [], 20);
  if (!tokens.data) return <Pending query={tokens} />;
  if (!shown.length) return <Text size="sm">No tokens.</Text>;
  return (
    <>
      <List columns={["Token", "Created", "Expires"]}>
        {shown.map(({ id, name, created_at, expires_at }) => (
          <Table.Tr key={id}>
            <Table.Th scope="row">{name}</Table.Th>
            <Table.Td c="dimmed">{day(created_at)}</Table.Td>
            <Table.Td c="dimmed">{expires_at ? day(expires_at) : "Never"}</Table.Td>
            <Table.Td>
              <RowButton
                onClick={() =>
                  ask({
                    title: "Revoke the token?",
                    action: "Revoke",
                    text: `Whatever uses “${name}” loses access at once.`,
                    call: () => unwrap(revoke(id)),
                  })
                }
              >
                Revoke
              </RowButton>
            </Table.Td>
          </Table.Tr>
        ))}
      </List>
      {pager}
      {dialog}
    </>
  );
}

export function Tokens() {
  const [creating, setCreating] = useState(false);
  return (
    <Panel
      title="API tokens"
      text="A script with one of your tokens may do whatever you may."
      aside={
        <Button leftSection={<IconPlus size={17} />} onClick={() => setCreating(true)}>
          New token
        </Button>
      }
    >
      <TokenList userId={useUser().id} />
      {creating && <NewToken onClose={() => setCreating(false)} />}
    </Panel>
  );
}

function NewToken({ onClose }: { onClose: () => void }) {
  const [name, setName] = useState("");
  const [days, setDays] = useState("90");
  const create = useChange<Schemas["IssuedToken"]>(TOKENS);
  if (create.data) {
    return (
      <SecretDialog title="Your token" label="Token" secret={create.data.token} onClose={onClose}>
        Send it as <code>Authorization: Bearer TOKEN</code>.
      </SecretDialog>
    );
  }
  const body = { name, days: Number(days) || null };
  return (
    <FormDialog
      title="New token"
      action="Create"
      ready={!!name.trim()}
      request={create}
      onSubmit={() => create.mutate(() => unwrap(api.POST("/api/account/tokens", { body })))}
      onClose={onClose}
    >
      <TextInput
        label="What it is for"
        data-autofocus
        maxLength={200}
        value={name}
        onChange={(event) => setName(event.target.value)}
      />
      <NativeSelect
        label="Lasts"
        data={LIFETIMES}
        value={days}
        onChange={(event) => setDays(event.target.value)}
      />
    </FormDialog>
  );
}
