import { IconSearch } from "@tabler/icons-react";

import { DIGIT_KEYS, usableClasses } from "../model/classes";
import { chooseClass } from "../model/edits";
import { useCommands, useEditor } from "./context";
import css from "./editor.module.css";
import { Keys } from "./Keys";

export function Swatch({ color }: { color: string }) {
  return <span className={css.swatch} style={{ background: color }} />;
}

/** The classes on the digit keys. The marked one is the class of the next new box. */
export function ClassBar() {
  const { store, showOverlay } = useCommands();
  const classes = usableClasses(useEditor((state) => state.classes));
  const activeId = useEditor((state) => state.activeClassId);
  const keyed = classes.slice(0, DIGIT_KEYS.length);
  const searched = classes.slice(DIGIT_KEYS.length).find(({ id }) => id === activeId);
  return (
    <footer className={css.classBar} role="group" aria-label="Classes">
      {keyed.map(({ id, name, color }, index) => (
        <button
          key={id}
          className={css.chip}
          aria-pressed={id === activeId}
          title={name}
          onClick={() => chooseClass(store, id)}
        >
          <Swatch color={color} />
          <span className={css.clipped}>{name}</span>
          {DIGIT_KEYS[index] && <Keys chord={DIGIT_KEYS[index]} />}
        </button>
      ))}
      {classes.length === 0 && "This project has no classes yet. Add some in its settings."}
      {classes.length > keyed.length && (
        <button
          className={css.chip}
          data-search
          aria-pressed={searched !== undefined}
          title="Search all classes"
          onClick={() => showOverlay("classes")}
        >
          {searched ? <Swatch color={searched.color} /> : <IconSearch size={14} />}
          <span className={css.clipped}>{searched?.name ?? `All ${classes.length}`}</span>
          <Keys chord="C" />
        </button>
      )}
    </footer>
  );
}
