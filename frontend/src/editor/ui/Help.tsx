import { Modal } from "@mantine/core";

import { COMMAND_GROUPS } from "../keys";
import { useCommands } from "./context";
import css from "./editor.module.css";
import { Keys } from "./Keys";

const MOUSE: [string, string][] = [
  ["Zoom at the pointer", "Wheel"],
  ["Pan; from empty space, just drag", "Space+Drag"],
  ["Fit the image", "Double-click"],
  ["Add to the selection", "Shift+Click"],
  ["Select an area", "Shift+Drag"],
  ["Select the box beneath", "Alt+Click"],
  ["Draw one box after another", "Shift+Draw"],
];

const SECTIONS = [
  ...Object.entries(COMMAND_GROUPS).map(([title, commands]) => ({
    title,
    rows: Object.values(commands).map(({ label, keys, shown }) => ({
      label,
      chords: shown ? [shown] : keys,
    })),
  })),
  { title: "Mouse", rows: MOUSE.map(([label, chord]) => ({ label, chords: [chord] })) },
];

export function Help() {
  const { showOverlay } = useCommands();
  return (
    <Modal
      opened
      centered
      title="Keys and mouse"
      size={1120}
      padding="lg"
      returnFocus={false}
      closeButtonProps={{ "aria-label": "Close" }}
      onClose={() => showOverlay(null)}
    >
      <div className={css.help} data-autofocus tabIndex={-1}>
        {SECTIONS.map(({ title, rows }) => (
          <section key={title}>
            <h3 className={css.caption}>{title}</h3>
            {rows.map(({ label, chords }) => (
              <p key={label} aria-label={`${label}: ${chords.join(" or ")}`}>
                <span>{label}</span>
                {chords.map((chord) => (
                  <Keys key={chord} chord={chord} />
                ))}
              </p>
            ))}
          </section>
        ))}
      </div>
    </Modal>
  );
}
