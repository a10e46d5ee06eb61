import { Modal, TextInput } from "@mantine/core";
import { IconSearch } from "@tabler/icons-react";
import { useState, type KeyboardEvent } from "react";

import { likelyClasses } from "../model/attention";
import { searchClasses, usableClasses } from "../model/classes";
import { chooseClass } from "../model/edits";
import type { LabelClass } from "../model/item";
import { selectedItems, type EditorState } from "../model/store";
import { Swatch } from "./ClassBar";
import { useCommands } from "./context";
import css from "./editor.module.css";

const MAX_SHOWN = 100;

/** The selected object's likely classes, then those in this frame, then the rest. */
function likeliestFirst(state: EditorState): LabelClass[] {
  const [item] = selectedItems(state);
  const likely = item ? likelyClasses(state, item).map(({ labelClass }) => labelClass) : [];
  const inFrame = new Set(state.items.map(({ classId }) => classId));
  const all = usableClasses(state.classes);
  return [...new Set([...likely, ...all.filter(({ id }) => inFrame.has(id)), ...all])];
}

export function ClassSearch() {
  const { store, showOverlay } = useCommands();
  const [classes] = useState(() => likeliestFirst(store.getState()));
  const [query, setQuery] = useState("");
  const [marked, setMarked] = useState(0);
  const matches = searchClasses(classes, query).slice(0, MAX_SHOWN);

  const choose = (labelClass: LabelClass | undefined) => {
    if (!labelClass) return;
    chooseClass(store, labelClass.id);
    showOverlay(null);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Enter" && !event.nativeEvent.isComposing) choose(matches[marked]);
    if (!step || !matches.length) return;
    event.preventDefault();
    setMarked((marked + step + matches.length) % matches.length);
  };

  return (
    <Modal
      opened
      onClose={() => showOverlay(null)}
      withCloseButton={false}
      returnFocus={false}
      padding="xs"
      size={304}
      xOffset={8}
      yOffset={58}
      classNames={{ inner: css.overPanel, content: css.search }}
      overlayProps={{ backgroundOpacity: 0 }}
      transitionProps={{ duration: 0 }}
    >
      <TextInput
        autoFocus
        data-autofocus
        role="combobox"
        aria-expanded
        aria-controls="class-matches"
        aria-activedescendant={`class-match-${marked}`}
        aria-label="Class"
        placeholder="Type a class"
        autoComplete="off"
        leftSection={<IconSearch size={16} />}
        value={query}
        onChange={(event) => {
          setQuery(event.target.value);
          setMarked(0);
        }}
        onKeyDown={onKeyDown}
      />
      <div className={css.matches} id="class-matches" role="listbox" aria-label="Matching classes">
        {matches.map((labelClass, index) => (
          <div
            key={labelClass.id}
            id={`class-match-${index}`}
            role="option"
            aria-selected={index === marked}
            ref={index === marked ? (row) => void row?.scrollIntoView({ block: "nearest" }) : null}
            onClick={() => choose(labelClass)}
          >
            <Swatch color={labelClass.color} />
            <span className={css.clipped}>{labelClass.name}</span>
          </div>
        ))}
        {matches.length === 0 && <p>No class has “{query}” in its name.</p>}
      </div>
    </Modal>
  );
}
