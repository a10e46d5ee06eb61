import { NativeSelect, NumberInput, Text } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { useState } from "react";

import { api, unwrap, type Schemas } from "../../api/client";
import { FormDialog } from "../common/parts";
import { about, aboutProject, useProject } from "../common/queries";
import { membersQuery, useUser } from "../common/roles";
import { count } from "../common/text";
import { selectionQuery } from "../explore/queries";
import { workloadsQuery, type Ticked } from "./assignments";

type Work = Omit<Schemas["Assignment"], "user_id">;

const NOBODY = "nobody";
const MOST = 1_000_000;

interface Props {
  ticked: Ticked;
  onAssigned: () => void;
  onClose: () => void;
}

export function AssignDialog({ ticked, onAssigned, onClose }: Props) {
  const { id } = useProject().project;
  const client = useQueryClient();
  const me = useUser();
  const others = useQuery(membersQuery(id)).data?.filter(
    (one) => !one.disabled && one.id !== me.id,
  );
  const members = [...(others ?? []), { ...me, role: "you" }];
  const workloads = useQuery(workloadsQuery(id)).data ?? [];
  const hasScenes = !!useQuery(selectionQuery(id)).data?.scenes;
  const [chosenWork, setWork] = useState("");
  const [chosenPerson, setPerson] = useState("");
  const [amount, setAmount] = useState<number | string>(100);

  const scenes = [...new Set(ticked.values())].filter((scene) => scene !== null);
  const choices: Record<string, [string, Work] | false> = {
    ticked: ticked.size > 0 && [
      count(ticked.size, "ticked frame"),
      { frame_ids: [...ticked.keys()] },
    ],
    "ticked scenes": scenes.length > 0 && [
      `The whole scenes of the ticked frames (${scenes.length})`,
      { scenes },
    ],
    frames: ["The next unassigned frames of the queue", { count: Number(amount) }],
    scenes: hasScenes && [
      "The next unassigned scenes of the queue",
      { count: Number(amount), unit: "scenes" },
    ],
  };
  for (const { user, waiting, rejected } of workloads) {
    const left = waiting + rejected;
    choices[`from ${user.id}`] = left > 0 && [
      `What ${user.name} has left (${count(left, "frame")})`,
      { from_user_id: user.id },
    ];
  }
  const offered = Object.entries(choices).flatMap(([value, choice]) =>
    choice ? { value, label: choice[0], work: choice[1] } : [],
  );
  const { value, work } = offered.find((one) => one.value === chosenWork) ?? offered[0]!;
  const counted = work.count !== undefined;
  const people = [
    { value: "", label: "Choose a member…", disabled: true },
    ...members.map(({ id, name, role }) => ({ value: String(id), label: `${name} (${role})` })),
    ...(counted ? [] : [{ value: NOBODY, label: "Nobody: back to the shared queue" }]),
  ];
  const person = people.some((one) => one.value === chosenPerson) ? chosenPerson : "";

  const assign = useMutation({
    mutationFn() {
      const body = { ...work, user_id: person === NOBODY ? null : Number(person) };
      return unwrap(api.POST("/api/projects/{project_id}/assignments", { ...about(id), body }));
    },
    onSuccess({ frames }) {
      const name = members.find((member) => String(member.id) === person)?.name;
      const outcome = name ? `assigned to ${name}` : "put back in the shared queue";
      notifications.show({ message: `${count(frames, "frame")} ${outcome}` });
      void client.invalidateQueries({ queryKey: aboutProject(id) });
      onAssigned();
      onClose();
    },
  });
  return (
    <FormDialog
      title="Assign work"
      action="Assign"
      ready={person !== "" && work.count !== 0}
      request={assign}
      onSubmit={() => assign.mutate()}
      onClose={onClose}
    >
      <NativeSelect
        label="What"
        description={ticked.size ? "" : "To assign particular frames or scenes, tick them first."}
        data={offered.map(({ value, label }) => ({ value, label }))}
        value={value}
        onChange={({ target }) => setWork(target.value)}
      />
      {counted && (
        <NumberInput
          label="How many"
          min={1}
          max={MOST}
          allowDecimal={false}
          allowNegative={false}
          value={amount}
          onChange={setAmount}
        />
      )}
      <NativeSelect
        label="To"
        data={people}
        value={person}
        onChange={({ target }) => setPerson(target.value)}
      />
      <Text size="sm" c="dimmed">
        The queue serves assigned frames to that person alone, before any others. Submitted frames
        stay as they are.
      </Text>
    </FormDialog>
  );
}
