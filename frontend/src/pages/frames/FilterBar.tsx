import { Group, NativeSelect, TextInput } from "@mantine/core";
import { useDebouncedCallback } from "@mantine/hooks";
import { IconAlertTriangle, IconFlagFilled, IconSearch } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";

import { useProject } from "../common/queries";
import { membersQuery, useUser } from "../common/roles";
import { STATUSES, type Status } from "../common/statuses";
import { number } from "../common/text";
import { useFilters } from "./filters";
import css from "./frames.module.css";

export const APPROVED = { label: "Approved", color: "var(--mantine-color-lime-4)" };

export function FilterBar({ children }: { children: ReactNode }) {
  const { frames, detection } = useProject().progress;
  const [{ status, approved, flagged, failed, search = "" }, update] = useFilters();
  const statuses = (Object.keys(STATUSES) as Status[]).filter(
    (name) => !["detecting", "rejected"].includes(name) || frames[name] || name === status,
  );
  return (
    <div role="group" aria-label="Filters" className={css.filters}>
      <Toggle
        on={!status && !approved}
        onClick={() => update({ status: undefined, approved: false })}
        count={frames.total}
      >
        All
      </Toggle>
      {statuses.map((name) => (
        <Toggle
          key={name}
          on={name === status}
          onClick={() => update({ status: name, approved: false })}
          count={frames[name]}
        >
          <i className={css.dot} style={{ background: STATUSES[name].color }} />
          {STATUSES[name].label}
        </Toggle>
      ))}
      {(approved || frames.approved > 0) && (
        <Toggle
          on={!!approved}
          onClick={() => update({ status: undefined, approved: true })}
          count={frames.approved}
        >
          <i className={css.dot} style={{ background: APPROVED.color }} />
          {APPROVED.label}
        </Toggle>
      )}
      <span className={css.divider} />
      <Toggle on={!!flagged} onClick={() => update({ flagged: !flagged })}>
        <IconFlagFilled size={14} color="var(--mantine-color-amber-5)" />
        Flagged
      </Toggle>
      {(failed || detection.failed > 0) && (
        <Toggle on={!!failed} onClick={() => update({ failed: !failed })} count={detection.failed}>
          <IconAlertTriangle size={14} color="var(--mantine-color-red-5)" />
          Failed
        </Toggle>
      )}
      <Group ml="auto" gap={6}>
        <AssigneeFilter />
        <Search value={search} onChange={(text) => update({ search: text })} />
        {children}
      </Group>
    </div>
  );
}

interface ToggleProps {
  on: boolean;
  count?: number;
  onClick: () => void;
  children: ReactNode;
}

function Toggle({ on, count, onClick, children }: ToggleProps) {
  return (
    <button type="button" className={css.toggle} aria-pressed={on} onClick={onClick}>
      {children} {count !== undefined && <small>{number(count)}</small>}
    </button>
  );
}

function AssigneeFilter() {
  const members = useQuery(membersQuery(useProject().project.id)).data ?? [];
  const me = useUser().id;
  const [{ assigned_to }, update] = useFilters();
  const others = members.filter(({ id }) => id !== me);
  if (!members.length && !assigned_to) return null;
  return (
    <NativeSelect
      aria-label="Assigned to"
      w={160}
      value={assigned_to ?? ""}
      data={[
        { value: "", label: "Anyone's frames" },
        { value: String(me), label: "Assigned to me" },
        ...others.map(({ id, name }) => ({ value: String(id), label: name })),
      ]}
      onChange={({ target }) => update({ assigned_to: Number(target.value) })}
    />
  );
}

function Search({ value, onChange }: { value: string; onChange: (text: string) => void }) {
  const [typed, setTyped] = useState<string | null>(null);
  const search = useDebouncedCallback(onChange, 250);
  return (
    <TextInput
      type="search"
      aria-label="Search frames"
      placeholder="Search by name"
      w={180}
      maxLength={600}
      leftSection={<IconSearch size={16} />}
      value={typed ?? value}
      onChange={({ target }) => {
        setTyped(target.value);
        search(target.value.trim());
      }}
      onBlur={() => {
        search.flush();
        setTyped(null);
      }}
    />
  );
}
