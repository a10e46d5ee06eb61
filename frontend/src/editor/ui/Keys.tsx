import css from "./editor.module.css";

const onApple = /Mac|iPhone|iPad/.test(navigator.userAgent);

const CAPTIONS: Record<string, string> = {
  Ctrl: onApple ? "⌘" : "Ctrl",
  Alt: onApple ? "⌥" : "Alt",
  Escape: "Esc",
  Delete: "Del",
  PageDown: "PgDn",
  PageUp: "PgUp",
};

/** A chord such as "Ctrl+Z", drawn as key caps. */
export function Keys({ chord }: { chord: string }) {
  return (
    <span className={css.keys} aria-hidden>
      {chord.split(/\+(?=.)/).map((name) => (
        <kbd key={name}>{CAPTIONS[name] ?? name}</kbd>
      ))}
    </span>
  );
}
