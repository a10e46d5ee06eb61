import { Group, NativeSelect, Select, Table, Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";

import { api, unwrap } from "../../api/client";
import { Panel } from "../common/parts";
import { aboutProject, useProject } from "../common/queries";
import { membersQuery, ROLE_ORDER, ROLES, useUser, type Member, type Role } from "../common/roles";
import { Pending, Refusal } from "../common/states";
import { usePaged } from "../common/usePaged";
import { InviteButton, OpenInvitations } from "../team/Invitations";
import { List, RowButton, useChange, useConfirmation } from "../team/parts";
import { usersQuery } from "../team/users";

const MEMBER = "/api/projects/{project_id}/members/{user_id}";
const CHOICES = ROLE_ORDER.map((value) => ({ value, label: ROLES[value].label }));

export function Team() {
  const { project } = useProject();
  const user = useUser();
  const members = useQuery({ ...membersQuery(project.id), refetchInterval: 10_000 });
  const change = useChange(aboutProject(project.id));
  const { ask, dialog } = useConfirmation(aboutProject(project.id));
  const { shown, pager } = usePaged(members.data ?? [], 25);
  if (!members.data) return <Pending query={members} />;
  const params = (user_id: number) => ({ path: { project_id: project.id, user_id } });
  const setRole = (id: number, role: Role) =>
    change.mutate(() => unwrap(api.PUT(MEMBER, { params: params(id), body: { role } })));
  const remove = ({ id, name }: Member) =>
    ask({
      title: "Remove from the team?",
      action: "Remove",
      text: `${name} loses access to this project. Their frames go back to the queue; their labels stay.`,
      call: () => unwrap(api.DELETE(MEMBER, { params: params(id) })),
    });
  return (
    <>
      <Panel
        title="Team"
        text="Annotators label. Reviewers also review and read the insights. Leads run the project, as administrators do without being listed."
        aside={<InviteButton projectId={project.id} />}
      >
        <Refusal error={change.error} />
        {shown.length ? (
          <List columns={["Name", "Role"]}>
            {shown.map((member) => {
              const fixed = member.id === user.id && !user.is_administrator;
              return (
                <Table.Tr key={member.id}>
                  <Table.Th scope="row" opacity={member.disabled ? 0.5 : 1}>
                    <bdi>{member.name}</bdi>
                    {member.disabled && " (disabled)"}
                    {member.id === user.id && " (you)"}
                  </Table.Th>
                  <Table.Td w={170}>
                    <NativeSelect
                      aria-label={`Role of ${member.name}`}
                      size="xs"
                      data={CHOICES}
                      disabled={fixed}
                      value={member.role}
                      onChange={(event) => setRole(member.id, event.target.value as Role)}
                    />
                  </Table.Td>
                  <Table.Td w={110}>
                    {!fixed && <RowButton onClick={() => remove(member)}>Remove</RowButton>}
                  </Table.Td>
                </Table.Tr>
              );
            })}
          </List>
        ) : (
          <Text size="sm">Nobody has joined yet.</Text>
        )}
        {pager}
        {user.is_administrator && (
          <AddUser members={members.data} onPick={(id) => setRole(id, "annotator")} />
        )}
        {dialog}
      </Panel>
      <OpenInvitations projectId={project.id} />
    </>
  );
}

function AddUser({ members, onPick }: { members: Member[]; onPick: (id: number) => void }) {
  const inTeam = new Set(members.map(({ id }) => id));
  const others = (useQuery(usersQuery).data ?? []).filter(
    ({ id, disabled, is_administrator }) => !inTeam.has(id) && !disabled && !is_administrator,
  );
  if (!others.length) return null;
  return (
    <Group>
      <Select
        key={members.length}
        aria-label="Add someone who has an account"
        placeholder="Add someone who has an account"
        w={300}
        searchable
        limit={50}
        data={others.map(({ id, name }) => ({ value: String(id), label: name }))}
        value={null}
        onChange={(id) => id && onPick(Number(id))}
      />
    </Group>
  );
}
