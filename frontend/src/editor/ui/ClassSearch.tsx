import { Modal } from "@mantine/core";
import { useState } from "react";

import { likelyClasses } from "../model/attention";
import { searchClasses, usableClasses } from "../model/classes";
import { chooseClass } from "../model/edits";
import type { LabelClass } from "../model/item";
import { selectedItems, type EditorState } from "../model/store";
import { useCommands } from "./context";
import css from "./editor.module.css";
import { SearchList, useSearch } from "./SearchList";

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
  const search = useSearch((query) => searchClasses(classes, query));
  const choose = (classId: number) => {
    chooseClass(store, classId);
    showOverlay(null);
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
      <SearchList
        search={search}
        label="Class"
        listLabel="Matching classes"
        placeholder="Type a class"
        onPick={choose}
      >
        No class has “{search.query}” in its name.
      </SearchList>
    </Modal>
  );
}
