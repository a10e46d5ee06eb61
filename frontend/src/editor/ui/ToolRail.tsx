import { Popover, Slider, Text } from "@mantine/core";
import {
  IconArrowBackUp,
  IconArrowForwardUp,
  IconFocusCentered,
  IconGhost2,
  IconKeyboard,
  IconMaximize,
  IconPointer,
  IconRestore,
  IconSquarePlus2,
  IconSun,
  IconTag,
  IconTexture,
} from "@tabler/icons-react";
import { useEffect, useState } from "react";

import { COMMANDS, type Command } from "../keys";
import { CommandButton, Hint } from "./CommandButton";
import { useCommands, useEditor } from "./context";
import css from "./editor.module.css";

const SELECT: Command = {
  label: "Select, move and resize",
  keys: ["Escape"],
  run: ({ store }) => store.setState({ tool: "select" }),
};

const START_OVER: Command = {
  label: "Start this frame over",
  keys: [],
  run: ({ session }) => session.startOver(),
};

function RailButton(props: Parameters<typeof CommandButton>[0]) {
  return <CommandButton side="right" {...props} />;
}

export function ToolRail() {
  const tool = useEditor((state) => state.tool);
  const showCandidates = useEditor((state) => state.showCandidates);
  const showLabels = useEditor((state) => state.showLabels);
  return (
    <nav className={css.rail} aria-label="Tools">
      <RailButton command={SELECT} icon={IconPointer} pressed={tool === "select"} />
      <RailButton command={COMMANDS.box} icon={IconSquarePlus2} pressed={tool === "box"} />
      <RailButton command={COMMANDS.ignore} icon={IconTexture} pressed={tool === "ignore"} />
      <hr />
      <HistoryButtons />
      <RailButton command={START_OVER} icon={IconRestore} />
      <hr />
      <RailButton command={COMMANDS.candidates} icon={IconGhost2} pressed={showCandidates} />
      <RailButton command={COMMANDS.labels} icon={IconTag} pressed={showLabels} />
      <Brightness />
      <hr />
      <RailButton command={COMMANDS.closeUp} icon={IconFocusCentered} />
      <RailButton command={COMMANDS.fit} icon={IconMaximize} />
      <span className={css.spacer} />
      <RailButton command={COMMANDS.help} icon={IconKeyboard} />
    </nav>
  );
}

function HistoryButtons() {
  const last = useEditor((state) => state.history.past.at(-1)?.label);
  const next = useEditor((state) => state.history.future.at(-1)?.label);
  const undo = { ...COMMANDS.undo, label: last ? `Undo ${last}` : "Undo" };
  const redo = { ...COMMANDS.redo, label: next ? `Redo ${next}` : "Redo" };
  return (
    <>
      <RailButton command={undo} icon={IconArrowBackUp} disabled={!last} />
      <RailButton command={redo} icon={IconArrowForwardUp} disabled={!next} />
    </>
  );
}

function Brightness() {
  const { stage } = useCommands();
  const [percent, setPercent] = useState(100);
  useEffect(() => stage?.setBrightness(percent / 100), [stage, percent]);
  return (
    <Popover position="right" shadow="md" width={220}>
      <Hint command={{ label: "Brightness", keys: [] }} side="right">
        <Popover.Target>
          <button className={css.iconButton} aria-label="Brightness" aria-pressed={percent !== 100}>
            <IconSun size={19} stroke={1.75} />
          </button>
        </Popover.Target>
      </Hint>
      <Popover.Dropdown>
        <Text size="sm" mb={6}>
          Brightness {percent}%
        </Text>
        <Slider
          min={40}
          max={300}
          step={10}
          label={null}
          thumbLabel="Brightness in percent"
          marks={[{ value: 100 }]}
          value={percent}
          onChange={setPercent}
        />
      </Popover.Dropdown>
    </Popover>
  );
}
