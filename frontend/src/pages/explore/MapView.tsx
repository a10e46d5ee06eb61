import { ActionIcon, Tooltip } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import {
  IconHandStop,
  IconLasso,
  IconMaximize,
  IconMinus,
  IconPhoto,
  IconPlus,
  type Icon,
} from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useEffect, useEffectEvent, useRef, useState } from "react";

import { thumbnailPath, useProject } from "../common/queries";
import { count } from "../common/text";
import css from "./explore.module.css";
import { MapStage, type Hover } from "./map/MapStage";
import type { Colouring } from "./map/paint";
import { keyOf, type Points } from "./map/points";
import { imagesQuery } from "./queries";
import { nameOf, Photo, StatusMark } from "./Thumb";

/** Photos appear by themselves once they would hide no more points than this. */
const MOST_POINTS_HIDDEN = 120;
const MOST_PHOTOS = 600;
const HOVER_DELAY_MS = 60;

interface Props {
  points: Points;
  colouring: Colouring;
  highlighted: number[] | null;
  /** Points to bring into view. */
  revealed: number[] | null;
  onClick: (point: number) => void;
  onLasso: (points: number[]) => void;
}

export function MapView({ points, colouring, highlighted, revealed, ...handlers }: Props) {
  const { project } = useProject();
  const canvas = useRef<HTMLCanvasElement>(null);
  const stage = useRef<MapStage>(null);
  const [hover, setHover] = useState<Hover | null>(null);
  const [drawsLasso, setDrawsLasso] = useState(false);
  const [wantsPhotos, setWantsPhotos] = useState<boolean | null>(null);
  const [{ kept: roomy, inView }, setSpacing] = useState({
    kept: [] as number[],
    inView: Infinity,
  });
  const showsPhotos = wantsPhotos ?? inView - roomy.length <= MOST_POINTS_HIDDEN;

  const onClick = useEffectEvent(handlers.onClick);
  const onLasso = useEffectEvent(handlers.onLasso);
  const firstScene = useEffectEvent(() => ({ points, colouring, highlighted, photos: new Map() }));
  useEffect(() => {
    const made = new MapStage(canvas.current!, firstScene(), {
      onHover: setHover,
      onClick: (point) => onClick(point),
      onLasso: (chosen) => onLasso(chosen),
      onRest: setSpacing,
    });
    stage.current = made;
    return () => made.destroy();
  }, []);
  useEffect(() => stage.current!.update({ colouring }), [colouring]);
  useEffect(() => stage.current!.update({ highlighted }), [highlighted]);
  useEffect(() => stage.current!.reveal(revealed ?? []), [revealed]);
  useEffect(() => void (stage.current!.drawsLasso = drawsLasso), [drawsLasso]);

  const keys = showsPhotos ? roomy.slice(0, MOST_PHOTOS).map((point) => keyOf(points, point)) : [];
  const { data: pictured, isFetching } = useQuery(imagesQuery(project.id, keys));
  useEffect(() => {
    if (!pictured && isFetching) return;
    const photos = (pictured ?? []).map(({ media }, index) => {
      const photo = new window.Image();
      photo.onload = () => stage.current!.redraw();
      photo.src = thumbnailPath(media!);
      return [roomy[index]!, photo] as const;
    });
    stage.current!.update({ photos: new Map(photos) });
    return () => photos.forEach(([, photo]) => (photo.onload = null));
  }, [pictured, isFetching, roomy]);

  return (
    <>
      <canvas
        ref={canvas}
        tabIndex={0}
        role="img"
        aria-label={`Map of ${count(points.length, "image")}`}
        className={css.canvas}
        style={{ cursor: drawsLasso ? "crosshair" : hover ? "pointer" : "grab" }}
      />
      <div className={css.tools}>
        <ActionIcon.Group orientation="vertical">
          <Tool
            label="Pan"
            icon={IconHandStop}
            on={!drawsLasso}
            onClick={() => setDrawsLasso(false)}
          />
          <Tool
            label="Lasso"
            hint="or drag with Shift"
            icon={IconLasso}
            on={drawsLasso}
            onClick={() => setDrawsLasso(true)}
          />
        </ActionIcon.Group>
        <ActionIcon.Group orientation="vertical">
          <Tool
            label="Zoom in"
            hint="+"
            icon={IconPlus}
            onClick={() => stage.current!.zoomBy(1.5)}
          />
          <Tool
            label="Zoom out"
            hint="−"
            icon={IconMinus}
            onClick={() => stage.current!.zoomBy(1 / 1.5)}
          />
          <Tool
            label="Show all"
            hint="0"
            icon={IconMaximize}
            onClick={() => stage.current!.showAll()}
          />
        </ActionIcon.Group>
        <Tool
          label="Photos"
          icon={IconPhoto}
          on={showsPhotos}
          onClick={() => setWantsPhotos(!showsPhotos)}
        />
      </div>
      {hover && <HoverCard points={points} hover={hover} />}
    </>
  );
}

interface ToolProps {
  label: string;
  hint?: string;
  icon: Icon;
  on?: boolean;
  onClick: () => void;
}

function Tool({ label, hint, icon: Symbol, on, onClick }: ToolProps) {
  return (
    <Tooltip label={hint ? `${label} (${hint})` : label} position="right">
      <ActionIcon
        size={32}
        variant={on ? "filled" : "default"}
        aria-label={label}
        aria-pressed={on}
        onClick={onClick}
      >
        <Symbol size={18} stroke={1.75} />
      </ActionIcon>
    </Tooltip>
  );
}

function HoverCard({ points, hover: { point, at } }: { points: Points; hover: Hover }) {
  const { project } = useProject();
  const [settled] = useDebouncedValue(point, HOVER_DELAY_MS);
  const image = useQuery(imagesQuery(project.id, [keyOf(points, settled)])).data?.[0];
  if (!image || settled !== point) return null;
  const place = { "--x": `${at[0]}px`, "--y": `${at[1]}px` } as React.CSSProperties;
  return (
    <div role="tooltip" className={css.hover} style={place}>
      <Photo image={image} />
      <StatusMark image={image} />
      <div className={css.caption}>
        <span>
          <bdi>{nameOf(image)}</bdi>
        </span>
      </div>
    </div>
  );
}
