import { TextInput } from "@mantine/core";
import { useDebouncedCallback } from "@mantine/hooks";
import { IconAlertTriangle, IconFlagFilled, IconSearch } from "@tabler/icons-react";
import { useState, type ReactNode } from "react";

import { useProject } from "../common/queries";
import { STATUSES, type Status } from "../common/statuses";
import { number } from "../common/text";
import { useFilters } from "./filters";
import css from "./frames.module.css";

export function FilterBar() {
  const { frames, detection } = useProject().progress;
  const [{ status, flagged, failed, search = "" }, update] = useFilters();
  const statuses = (Object.keys(STATUSES) as Status[]).filter(
    (name) => name !== "detecting" || frames.detecting || name === status,
  );
  return (
    <div role="group" aria-label="Filters" className={css.filters}>
      <Toggle on={!status} onClick={() => update({ status: undefined })} count={frames.total}>
        All
      </Toggle>
      {statuses.map((name) => (
        <Toggle
          key={name}
          on={name === status}
          onClick={() => update({ status: name })}
          count={frames[name]}
        >
          <i className={css.dot} style={{ background: STATUSES[name].color }} />
          {STATUSES[name].label}
        </Toggle>
      ))}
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
      <Search value={search} onChange={(text) => update({ search: text })} />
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

function Search({ value, onChange }: { value: string; onChange: (text: string) => void }) {
  const [typed, setTyped] = useState<string | null>(null);
  const search = useDebouncedCallback(onChange, 250);
  return (
    <TextInput
      type="search"
      aria-label="Search frames"
      placeholder="Search by name"
      ml="auto"
      w={240}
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
