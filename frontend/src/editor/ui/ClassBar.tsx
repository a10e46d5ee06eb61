import { IconSearch, IconSparkles } from "@tabler/icons-react";

import { COMMANDS } from "../keys";
import { usableClasses } from "../model/classes";
import { DIGIT_KEYS } from "../model/digits";
import { chooseClass } from "../model/edits";
import { useCommands, useEditor } from "./context";
import css from "./editor.module.css";
import { Keys } from "./Keys";

export function Swatch({ color }: { color: string }) {
  return <span className={css.swatch} style={{ background: color }} />;
}

/** The classes on the digit keys, and what the next new box will be. */
export function ClassBar() {
  const context = useCommands();
  const classes = useEditor((state) => state.classes);
  const keyed = useEditor((state) => state.digits.classIds);
  const activeId = useEditor((state) => state.activeClassId);
  const pinned = useEditor((state) => state.classPinned);
  const usable = usableClasses(classes);
  const many = usable.some(({ id }) => !keyed.includes(id));
  const searched = usable.find(({ id }) => pinned && id === activeId && !keyed.includes(id));
  const marks = (active: boolean) => ({ "aria-pressed": active && pinned, "data-active": active });
  return (
    <footer className={css.classBar} data-many={many} role="group" aria-label="Classes">
      {keyed.map((id, index) => {
        const { name, color, archived } = classes.get(id) ?? { archived: true };
        return (
          <button
            key={id}
            className={css.chip}
            disabled={archived}
            title={name}
            onClick={() => chooseClass(context.store, id)}
            {...marks(id === activeId)}
          >
            <Keys chord={DIGIT_KEYS[index] ?? ""} />
            {color && <Swatch color={color} />}
            <span className={css.clipped}>{name}</span>
          </button>
        );
      })}
      {usable.length === 0 && "This project has no classes yet. Add some in its settings."}
      {many && (
        <button
          className={css.chip}
          title="Search all classes"
          onClick={() => context.showOverlay("classes")}
          {...marks(searched !== undefined)}
        >
          <Keys chord="C" />
          {searched ? <Swatch color={searched.color} /> : <IconSearch size={14} />}
          <span className={css.clipped}>{searched?.name ?? `All ${usable.length}`}</span>
        </button>
      )}
      <button
        className={css.chip}
        data-last
        aria-pressed={!pinned}
        title={COMMANDS.suggest.label}
        onClick={() => COMMANDS.suggest.run(context, 0)}
      >
        <Keys chord="S" />
        <IconSparkles size={14} />
        <span className={css.clipped}>As suggested</span>
      </button>
    </footer>
  );
}
