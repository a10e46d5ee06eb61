import { Modal } from "@mantine/core";

import type { Keymap } from "../keys";
import { useCommands } from "./context";
import css from "./editor.module.css";
import { Keys } from "./Keys";

const sectionsOf = ({ groups, mouse }: Keymap) => [
  ...Object.entries(groups).map(([title, commands]) => ({
    title,
    rows: Object.values(commands).map(({ label, keys, shown }) => ({
      label,
      chords: shown ? [shown] : keys,
    })),
  })),
  { title: "Mouse", rows: mouse.map(([label, chord]) => ({ label, chords: [chord] })) },
];

export function Help() {
  const { medium, showOverlay } = useCommands();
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
        {sectionsOf(medium.keymap).map(({ title, rows }) => (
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
