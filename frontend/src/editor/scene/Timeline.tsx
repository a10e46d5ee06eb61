import { useElementSize } from "@mantine/hooks";
import {
  IconArrowMerge,
  IconDiamonds,
  IconDiamondsFilled,
  IconDimensions,
  IconLine,
  IconPlayerPauseFilled,
  IconPlayerPlayFilled,
  IconScissors,
  IconTag,
} from "@tabler/icons-react";
import { useState, type PointerEvent, type ReactNode } from "react";

import { COMMANDS } from "../keys";
import { itemLook } from "../model/classes";
import { captionOf } from "../model/marks";
import { soleSelected } from "../model/store";
import { Swatch } from "../ui/ClassBar";
import { CommandButton } from "../ui/CommandButton";
import { useCommands, useEditor, usePlayer, useScene, useSession } from "../ui/context";
import shared from "../ui/editor.module.css";
import { Keys } from "../ui/Keys";
import type { Outline } from "./calls";
import css from "./scene.module.css";
import { Lane, placeIn, Ruler, StatusStrip, type Range } from "./Strips";

/** A scene that does not fit shows the frames around the present one, under a bar for all of it. */
const LEAST_FRAME_WIDTH = 7;
const SPEEDS = [1, 2, 4, 0.5];

const clamp = (value: number, least: number, most: number) =>
  Math.max(least, Math.min(value, most));

export function Timeline() {
  const outline = useScene((state) => state.outline);
  const frame = useSession((state) => state.task?.frame);
  const cursor = usePlayer((state) => state.cursor);
  if (!frame?.scene) return null;
  const open = outline?.frame_ids.indexOf(frame.id) ?? -1;
  return (
    <section className={css.timeline} aria-label="Timeline">
      {outline && open >= 0 && <Rows outline={outline} open={open} step={cursor ?? open} />}
    </section>
  );
}

function Rows({ outline, open, step }: { outline: Outline; open: number; step: number }) {
  const total = outline.frame_ids.length;
  const { ref, width } = useElementSize<HTMLDivElement>();
  const count = clamp(Math.floor(width / LEAST_FRAME_WIDTH), 1, total);
  const [first, setFirst] = useState(0);
  if (width > 0 && (step < first || step >= first + count || first + count > total)) {
    setFirst(clamp(step - Math.floor(count / 4), 0, total - count));
  }
  const [range, whole] = [
    { first, count },
    { first: 0, count: total },
  ];
  const done = outline.statuses.filter((status) => status === "done").length;
  return (
    <>
      <Transport name={outline.name} step={step} total={total} />
      <FollowedTrack />
      <div ref={ref} className={css.strips}>
        {width > 0 && total > count && (
          <Scrubber label="Whole scene" className={css.overview} range={whole} step={step}>
            <StatusStrip statuses={outline.statuses} {...whole} />
            <span className={css.inView} style={placeIn(whole, first, count)} />
          </Scrubber>
        )}
        <Scrubber label="Frame" className={css.detail} range={range} step={step}>
          <Ruler {...range} />
          <StatusStrip statuses={outline.statuses} {...range} />
          <TrackLane frameIds={outline.frame_ids} range={range} open={open} />
          <span className={css.playhead} style={placeIn(range, step)} />
        </Scrubber>
      </div>
      <span className={css.done}>
        <b>{done.toLocaleString()}</b> of {total.toLocaleString()} submitted
      </span>
      <TrackTools />
    </>
  );
}

function Transport({ name, step, total }: { name: string; step: number; total: number }) {
  const { player } = useCommands().scene;
  const playing = usePlayer((state) => state.playing);
  const speed = usePlayer((state) => state.speed);
  const faster = SPEEDS[(SPEEDS.indexOf(speed) + 1) % SPEEDS.length];
  return (
    <div className={css.transport}>
      <CommandButton
        command={COMMANDS.play}
        icon={playing ? IconPlayerPauseFilled : IconPlayerPlayFilled}
        pressed={playing}
        side="top"
      />
      <div>
        <span className={shared.clipped} title={name}>
          {name}
        </span>
        <span role="status" aria-label="Place in the scene" aria-live="off">
          <b>{(step + 1).toLocaleString()}</b> / {total.toLocaleString()}
        </span>
      </div>
      <button title="Playing speed" onClick={() => player.state.setState({ speed: faster })}>
        {speed}×
      </button>
    </div>
  );
}

interface ScrubberProps {
  label: string;
  className: string | undefined;
  range: Range;
  step: number;
  children: ReactNode;
}

function Scrubber({ label, className, range, step, children }: ScrubberProps) {
  const { player } = useCommands().scene;
  const seek = ({ currentTarget, clientX }: PointerEvent) => {
    const { left, width } = currentTarget.getBoundingClientRect();
    const offset = Math.floor((range.count * (clientX - left)) / width);
    void player.seek(range.first + clamp(offset, 0, range.count - 1));
  };
  const held = (event: PointerEvent) => event.currentTarget.hasPointerCapture(event.pointerId);
  return (
    <div
      className={className}
      role="slider"
      aria-label={label}
      aria-valuemin={range.first + 1}
      aria-valuemax={range.first + range.count}
      aria-valuenow={step + 1}
      onPointerDown={(event) => {
        if (event.button !== 0) return;
        event.currentTarget.setPointerCapture(event.pointerId);
        seek(event);
      }}
      onPointerMove={(event) => held(event) && seek(event)}
      onPointerUp={(event) => held(event) && void player.land()}
      onPointerCancel={() => player.leave()}
    >
      {children}
    </div>
  );
}

function FollowedTrack() {
  const followed = useScene((state) => state.followed);
  const classes = useEditor((state) => state.classes);
  return (
    <div className={css.followed} role="status" aria-label="Track">
      {followed && <Swatch color={itemLook(classes, followed).color} />}
      <span className={shared.clipped} data-none={!followed}>
        {followed ? captionOf(classes, followed) : "No track selected"}
      </span>
    </div>
  );
}

function useOwnBox() {
  const track = useScene((state) => state.followed?.track);
  return useEditor((state) =>
    track == null ? soleSelected(state) : state.items.find((item) => item.track === track),
  );
}

function TrackLane({ frameIds, range, open }: { frameIds: number[]; range: Range; open: number }) {
  const followed = useScene((state) => state.followed);
  const lane = useScene((state) => state.lane);
  const classes = useEditor((state) => state.classes);
  const checked = useSession((state) => state.task?.frame.status === "done");
  const own = useOwnBox();
  const entryAt = (step: number) => {
    if (step !== open) return lane.get(frameIds[step] ?? -1);
    if (!own || !followed) return undefined;
    const unchecked = own.origin === "interpolated" ? "interpolated" : "draft";
    return { source: checked ? "checked" : unchecked, keyframe: own.keyframe ?? false } as const;
  };
  const side = open - range.first < range.count / 2 ? "right" : "left";
  return (
    <Lane range={range} color={followed ? itemLook(classes, followed).color : ""} entryAt={entryAt}>
      {followed?.track == null && (
        <p data-side={side}>
          {followed ? (
            <>
              Gets a track on submitting. <Keys chord="M" /> joins one, <Keys chord="K" /> starts
              one.
            </>
          ) : (
            "Select an object to see its track."
          )}
        </p>
      )}
    </Lane>
  );
}

const TOOLS = [
  ["interpolate", COMMANDS.interpolate, IconLine],
  ["merge", COMMANDS.merge, IconArrowMerge],
  ["split", COMMANDS.split, IconScissors],
  ["class", COMMANDS.trackClass, IconTag],
  ["size", COMMANDS.trackSize, IconDimensions],
] as const;

function TrackTools() {
  const { scene } = useCommands();
  const followed = useScene((state) => state.followed);
  const watching = usePlayer((state) => state.cursor !== null);
  const keyframe = Boolean(useOwnBox()?.keyframe && followed?.track != null);
  // What is on offer depends on these too.
  useEditor(soleSelected);
  useSession((state) => state.conflict);
  return (
    <div className={css.tools} role="toolbar" aria-label="Track tools">
      <CommandButton
        command={COMMANDS.keyframe}
        icon={keyframe ? IconDiamondsFilled : IconDiamonds}
        pressed={keyframe}
        disabled={watching || !followed}
        side="top"
      />
      {TOOLS.map(([kind, command, icon]) => (
        <CommandButton
          key={kind}
          command={command}
          icon={icon}
          disabled={watching || !scene.offers(kind)}
          side="top"
        />
      ))}
    </div>
  );
}
