import { TextInput } from "@mantine/core";
import { IconSearch } from "@tabler/icons-react";
import { useState, type KeyboardEvent, type ReactNode } from "react";

import { Swatch } from "./ClassBar";
import css from "./editor.module.css";

const MAX_SHOWN = 100;

interface Option {
  readonly id: number;
  readonly name: string;
  readonly color: string;
  readonly note?: string;
}

export function useSearch(find: (query: string) => readonly Option[]) {
  const [{ query, marked }, set] = useState({ query: "", marked: 0 });
  return {
    query,
    marked,
    matches: find(query).slice(0, MAX_SHOWN),
    type: (query: string) => set({ query, marked: 0 }),
    mark: (marked: number) => set({ query, marked }),
  };
}

interface Props {
  search: ReturnType<typeof useSearch>;
  label: string;
  listLabel: string;
  placeholder: string;
  className?: string;
  /** On Enter or a click. Without it, a click only marks. */
  onPick?: (id: number) => void;
  /** Shown if nothing matches. */
  children: ReactNode;
}

/** A text field, and the options that match it, of which the arrow keys mark one. */
export function SearchList(props: Props) {
  const { search, label, listLabel, placeholder, className = "", onPick, children } = props;
  const { query, marked, matches } = search;
  const onKeyDown = (event: KeyboardEvent) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const option = matches[marked];
    if (event.key === "Enter" && !event.nativeEvent.isComposing && option) onPick?.(option.id);
    if (!step || !matches.length) return;
    event.preventDefault();
    search.mark((marked + step + matches.length) % matches.length);
  };
  return (
    <>
      <TextInput
        autoFocus
        data-autofocus
        role="combobox"
        aria-expanded
        aria-controls="search-matches"
        aria-activedescendant={`search-match-${marked}`}
        aria-label={label}
        placeholder={placeholder}
        autoComplete="off"
        leftSection={<IconSearch size={16} />}
        value={query}
        onChange={(event) => search.type(event.target.value)}
        onKeyDown={onKeyDown}
      />
      <div
        className={`${css.matches} ${className}`}
        id="search-matches"
        role="listbox"
        aria-label={listLabel}
      >
        {matches.map(({ id, name, color, note }, index) => (
          <div
            key={id}
            id={`search-match-${index}`}
            role="option"
            aria-selected={index === marked}
            ref={index === marked ? (row) => void row?.scrollIntoView({ block: "nearest" }) : null}
            onClick={() => (onPick ? onPick(id) : search.mark(index))}
          >
            <Swatch color={color} />
            <span className={css.clipped}>{name}</span>
            {note && <small>{note}</small>}
          </div>
        ))}
        {matches.length === 0 && <p>{children}</p>}
      </div>
    </>
  );
}
