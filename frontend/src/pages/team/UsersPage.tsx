import { ActionIcon, Badge, Menu, Modal, Stack, Table, TextInput } from "@mantine/core";
import { IconDots, IconSearch } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { api, unwrap, type Schemas } from "../../api/client";
import { Panel, Tags } from "../common/parts";
import { useUser } from "../common/roles";
import { Pending, Refusal } from "../common/states";
import { contains } from "../common/text";
import { usePaged } from "../common/usePaged";
import { useTitle } from "../common/useTitle";
import { InviteButton, OpenInvitations } from "./Invitations";
import { List, SecretDialog, useChange, useConfirmation } from "./parts";
import { TokenList } from "./Tokens";
import { usersQuery } from "./users";

type User = Schemas["UserOut"];

const PAGE_SIZE = 25;

export function UsersPage() {
  useTitle("Users");
  const users = useQuery({ ...usersQuery, refetchInterval: 10_000 });
  const [search, setSearch] = useState("");
  const found = users.data?.filter(({ name }) => contains(name, search)) ?? [];
  const { shown, pager } = usePaged(found, PAGE_SIZE);
  if (!users.data) return <Pending query={users} />;
  return (
    <Stack maw={1060} mx="auto">
      <Panel
        title="Users"
        text="Everyone with an account here. Annotators, reviewers and leads are invited from a project’s settings."
        aside={<InviteButton />}
      >
        {users.data.length > PAGE_SIZE && (
          <TextInput
            type="search"
            aria-label="Search users"
            placeholder="Search"
            leftSection={<IconSearch size={16} />}
            value={search}
            onChange={(event) => setSearch(event.target.value)}
          />
        )}
        <List columns={["Name", "Access"]}>
          {shown.map((user) => (
            <UserRow key={user.id} user={user} />
          ))}
        </List>
        {pager}
      </Panel>
      <OpenInvitations />
    </Stack>
  );
}

function UserRow({ user }: { user: User }) {
  const { name, disabled, is_administrator, projects } = user;
  const roles = projects.map(({ project, role }) => `${project}: ${role}`);
  return (
    <Table.Tr>
      <Table.Th scope="row" opacity={disabled ? 0.5 : 1}>
        {name}
      </Table.Th>
      <Table.Td>
        {disabled || is_administrator ? (
          <Badge variant="light" color={disabled ? "gray" : "iris"} radius="sm" tt="none">
            {disabled ? "Disabled" : "Administrator"}
          </Badge>
        ) : (
          <Tags names={roles.length ? roles : ["In no project"]} most={6} />
        )}
      </Table.Td>
      <Table.Td>
        <UserActions user={user} />
      </Table.Td>
    </Table.Tr>
  );
}

function UserActions({ user: { id, name, disabled, is_administrator, built_in } }: { user: User }) {
  const protectedAccount = useUser().id === id || built_in;
  const { ask, dialog } = useConfirmation(usersQuery.queryKey);
  const reset = useChange<Schemas["Link"]>(usersQuery.queryKey);
  const [showTokens, setShowTokens] = useState(false);
  const params = { path: { user_id: id } };
  const change = (action: string, text: string, body: Schemas["UserChange"]) => (
    <Menu.Item
      disabled={protectedAccount}
      onClick={() => {
        const call = () => unwrap(api.PATCH("/api/users/{user_id}", { params, body }));
        ask({ title: `${action}?`, action, text: `${name} ${text}`, call });
      }}
    >
      {action}
    </Menu.Item>
  );
  const issueReset = () => unwrap(api.POST("/api/users/{user_id}/password-reset", { params }));
  return (
    <>
      <Menu position="bottom-end">
        <Menu.Target>
          <ActionIcon variant="subtle" color="gray" aria-label={`Manage ${name}`}>
            <IconDots size={18} />
          </ActionIcon>
        </Menu.Target>
        <Menu.Dropdown>
          <Menu.Item disabled={disabled} onClick={() => reset.mutate(issueReset)}>
            Reset password
          </Menu.Item>
          <Menu.Item onClick={() => setShowTokens(true)}>API tokens</Menu.Item>
          {is_administrator
            ? change("Remove as administrator", "keeps only their roles in projects.", {
                is_administrator: false,
              })
            : change("Make administrator", "will lead every project and manage every account.", {
                is_administrator: true,
              })}
          {disabled
            ? change("Enable", "can sign in again, with the roles they had.", { disabled: false })
            : change(
                "Disable",
                "is signed out and loses every token. Their frames go back to the queue; their labels stay.",
                { disabled: true },
              )}
        </Menu.Dropdown>
      </Menu>
      {dialog}
      {reset.data && (
        <SecretDialog
          title="Send them this link"
          label="Link"
          secret={reset.data.url}
          onClose={reset.reset}
        >
          With it, {name} sets a new password. It works once, for a day.
        </SecretDialog>
      )}
      <Modal opened={!!reset.error} onClose={reset.reset} title={<b>No link was made</b>}>
        <Refusal error={reset.error} />
      </Modal>
      {showTokens && (
        <Modal opened size="lg" title={<b>API tokens</b>} onClose={() => setShowTokens(false)}>
          <Stack>
            <TokenList userId={id} />
          </Stack>
        </Modal>
      )}
    </>
  );
}
