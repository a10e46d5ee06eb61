import { IconArrowsMaximize, IconArrowsMinimize, IconGrain } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useCallback, useEffect, useState } from "react";
import type { ComponentProps, CSSProperties, PointerEvent, ReactNode } from "react";
import { MathUtils } from "three";
import { useStore } from "zustand";

import type { Medium } from "../../medium";
import { CommandButton } from "../../ui/CommandButton";
import { useCommands, useEditor } from "../../ui/context";
import { Keys } from "../../ui/Keys";
import { LIDAR_COMMANDS } from "../commands";
import { display, rememberDisplay } from "../display";
import { LidarStage } from "../LidarStage";
import { aroundTheVehicle, thumbnailColumns } from "../photos";
import { classSizesQuery, fitBox } from "../server";
import { focusOf } from "../tools";
import type { Role } from "../Views";
import css from "./lidar.module.css";

interface Staged {
  stage: LidarStage;
}

/** Lays out the views. The stage draws in them by itself: React takes no part in that. */
export function Surface({ onStage }: ComponentProps<Medium["Surface"]>) {
  const { store, session } = useCommands();
  const [stage] = useState(() => new LidarStage(store, fitBox));
  const start = useCallback(
    (root: HTMLDivElement) => {
      const stops = [rememberDisplay(), stage.start(root), () => onStage(null)];
      onStage(stage);
      return () => stops.forEach((stop) => stop());
    },
    [stage, onStage],
  );
  const sizes = useQuery(classSizesQuery(session.projectId)).data;
  useEffect(() => {
    stage.setUsualHeights(new Map(sizes?.map(({ class_id, size }) => [class_id, size[2]!])));
  }, [stage, sizes]);

  const sideShare = useStore(display, (state) => state.sideShare);
  const cameras = useStore(stage.views.state, ({ picture }) => picture?.frame.cameras.length ?? 0);
  const enlarged = useStore(stage.views.state, (state) => state.enlarged);
  return (
    <div
      ref={start}
      className={css.surface}
      role="application"
      aria-label="Scan"
      data-cameras={["none", "one"][cameras] ?? "many"}
      data-enlarged={enlarged}
      style={{ "--side-width": `${100 * sideShare}%` } as CSSProperties}
    >
      <View stage={stage} role="scene" label="Scene">
        <SceneNotes stage={stage} />
      </View>
      <SideViews stage={stage} />
      <Divider />
      {cameras > 0 && <FrontCamera stage={stage} />}
      {cameras > 1 && <Thumbnails stage={stage} />}
      <Guidance stage={stage} />
    </div>
  );
}

function Canvases({ stage, role }: Staged & { role: Role }) {
  const mount = useCallback((element: HTMLElement) => stage.mount(element, role), [stage, role]);
  return <span ref={mount} className={css.canvases} />;
}

function View(props: Staged & { role: Role; label: string; children?: ReactNode }) {
  return (
    <section className={css.view} data-view={props.role} aria-label={props.label}>
      <Canvases stage={props.stage} role={props.role} />
      {props.children}
    </section>
  );
}

const points = (count: number) => `${count.toLocaleString()} ${count === 1 ? "point" : "points"}`;

function SceneNotes({ stage }: Staged) {
  const scan = useStore(stage.views.state, ({ picture }) => picture?.scan);
  const hasWebGl = useStore(stage.state, (state) => state.hasWebGl);
  return (
    <>
      {!hasWebGl && (
        <p className={css.trouble} role="alert">
          <b>The points cannot be drawn: this browser has no WebGL 2.</b>
          Turn on hardware acceleration in its settings, or use another browser.
        </p>
      )}
      {scan && (
        <span className={css.footnote}>
          {points(scan.count)}
          {scan.dropped > 0 && <b> · {scan.dropped.toLocaleString()} dropped: no valid position</b>}
        </span>
      )}
    </>
  );
}

const SIDE_NAMES = [
  ["top", "Top"],
  ["side", "Side"],
  ["front", "Front"],
] as const;

function SideViews({ stage }: Staged) {
  const focused = useEditor((state) => focusOf(state) !== null);
  return (
    <div className={css.sides}>
      {SIDE_NAMES.map(([role, name]) => (
        <View key={role} stage={stage} role={role} label={`${name} view`}>
          <span className={css.name}>{name}</span>
          {focused ? (
            <span className={css.keyHints}>
              <Keys chord="W+A+S+D" /> move <Keys chord="Q+E" /> turn <Keys chord="G" /> flip
            </span>
          ) : (
            role === "side" && <span className={css.empty}>Select a box to adjust it here</span>
          )}
        </View>
      ))}
    </div>
  );
}

function Divider() {
  const drag = ({ currentTarget, pointerId, clientX }: PointerEvent) => {
    if (!currentTarget.hasPointerCapture(pointerId)) return;
    const { right, width } = currentTarget.parentElement!.getBoundingClientRect();
    display.setState({ sideShare: MathUtils.clamp((right - clientX) / width, 0.2, 0.6) });
  };
  return (
    <div
      className={css.divider}
      title="Drag to widen the side views"
      onPointerDown={({ currentTarget, pointerId }) => currentTarget.setPointerCapture(pointerId)}
      onPointerMove={drag}
    />
  );
}

function FrontCamera({ stage }: Staged) {
  const { state } = stage.views;
  const name = useStore(state, ({ picture, front }) => picture?.frame.cameras[front]?.name);
  const missing = useStore(state, ({ picture, front }) => !picture?.cameraPhotos[front]);
  const enlarged = useStore(state, ({ enlarged }) => enlarged);
  const overlay = useStore(display, ({ overlay }) => overlay);
  return (
    <View stage={stage} role="photo" label="Camera">
      <span className={css.cameraName}>{name}</span>
      {missing && <span className={css.empty}>This photo is missing or damaged.</span>}
      <span className={css.cameraButtons}>
        <CommandButton command={LIDAR_COMMANDS.overlay} icon={IconGrain} pressed={overlay} />
        <CommandButton
          command={LIDAR_COMMANDS.enlarge}
          icon={enlarged ? IconArrowsMinimize : IconArrowsMaximize}
          pressed={enlarged}
        />
      </span>
    </View>
  );
}

function Thumbnails({ stage }: Staged) {
  const { views } = stage;
  const cameras = useStore(views.state, ({ picture }) => picture?.frame.cameras) ?? [];
  const front = useStore(views.state, (state) => state.front);
  const gridTemplateColumns = `repeat(${thumbnailColumns(cameras.length)}, minmax(22%, 1fr))`;
  return (
    <div
      className={css.thumbnails}
      style={{ gridTemplateColumns }}
      role="group"
      aria-label="Cameras"
    >
      {aroundTheVehicle(cameras).map((index) => (
        <button
          key={index}
          className={css.view}
          aria-pressed={index === front}
          onClick={() => views.bringForward(index)}
          onDoubleClick={() => views.toggleEnlarged()}
        >
          <Canvases stage={stage} role={index} />
          <span className={css.cameraName}>{cameras[index]?.name}</span>
        </button>
      ))}
    </div>
  );
}

/** What to do next with the tool in hand, or why the last attempt came to nothing. */
function Guidance({ stage }: Staged) {
  const tool = useEditor((state) => state.tool);
  const { notice, gesture } = useStore(stage.state);
  const steps = {
    select: null,
    box: "Click an object to fit a box, or drag along its side from back to front.",
    ignore: "Drag along one side of the region.",
  };
  const text = notice ?? (gesture === "widening" ? "Click on the opposite side." : steps[tool]);
  return (
    text && (
      <p className={css.guidance} role={notice ? "alert" : undefined}>
        {text}
      </p>
    )
  );
}
