import { Tooltip, type FloatingPosition } from "@mantine/core";
import type { Icon } from "@tabler/icons-react";
import type { ReactElement } from "react";

import type { Command } from "../keys";
import { useCommands } from "./context";
import css from "./editor.module.css";
import { Keys } from "./Keys";

interface HintProps {
  command: Pick<Command, "label" | "keys">;
  side?: FloatingPosition;
  children: ReactElement;
}

export function Hint({ command, side = "bottom", children }: HintProps) {
  const label = (
    <span className={css.hint}>
      {command.label}
      {command.keys[0] && <Keys chord={command.keys[0]} />}
    </span>
  );
  return (
    <Tooltip label={label} position={side} openDelay={350} color="dark.5" c="dark.0">
      {children}
    </Tooltip>
  );
}

interface Props {
  command: Command;
  icon: Icon;
  pressed?: boolean;
  disabled?: boolean;
  side?: FloatingPosition;
}

export function CommandButton({ command, icon: Symbol, pressed, disabled, side }: Props) {
  const context = useCommands();
  return (
    <Hint command={command} side={side}>
      <button
        className={css.iconButton}
        aria-label={command.label}
        aria-pressed={pressed}
        disabled={disabled}
        onClick={() => command.run(context, 0)}
      >
        <Symbol size={19} stroke={1.75} />
      </button>
    </Hint>
  );
}

export function RailButton(props: Props) {
  return <CommandButton side="right" {...props} />;
}
