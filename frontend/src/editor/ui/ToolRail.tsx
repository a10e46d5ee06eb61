import {
  IconArrowBackUp,
  IconArrowForwardUp,
  IconBook2,
  IconFocusCentered,
  IconGhost2,
  IconKeyboard,
  IconMaximize,
  IconPointer,
  IconRestore,
  IconSquarePlus2,
  IconTag,
  IconTexture,
  IconVersions,
} from "@tabler/icons-react";

import { COMMANDS, type Command } from "../keys";
import { RailButton } from "./CommandButton";
import { useCommands, useEditor, useSession } from "./context";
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

export function ToolRail() {
  const { keymap, ViewTools } = useCommands().medium;
  const { commands } = keymap;
  const tool = useEditor((state) => state.tool);
  const showCandidates = useEditor((state) => state.showCandidates);
  const showLabels = useEditor((state) => state.showLabels);
  const submitted = useSession((state) => Boolean(state.task?.frame.revision));
  return (
    <nav className={css.rail} aria-label="Tools">
      <RailButton command={SELECT} icon={IconPointer} pressed={tool === "select"} />
      <RailButton command={commands.box} icon={IconSquarePlus2} pressed={tool === "box"} />
      <RailButton command={commands.ignore} icon={IconTexture} pressed={tool === "ignore"} />
      <hr />
      <HistoryButtons />
      <RailButton command={START_OVER} icon={IconRestore} />
      <hr />
      <RailButton command={commands.candidates} icon={IconGhost2} pressed={showCandidates} />
      <RailButton command={commands.labels} icon={IconTag} pressed={showLabels} />
      <ViewTools />
      <hr />
      <RailButton command={commands.closeUp} icon={IconFocusCentered} />
      <RailButton command={commands.fit} icon={IconMaximize} />
      <span className={css.spacer} />
      <RailButton command={commands.history} icon={IconVersions} disabled={!submitted} />
      <RailButton command={commands.guidelines} icon={IconBook2} />
      <RailButton command={commands.help} icon={IconKeyboard} />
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
