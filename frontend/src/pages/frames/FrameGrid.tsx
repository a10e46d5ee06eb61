import { Box, Button, Center, Loader } from "@mantine/core";
import { useElementSize, useMergedRef } from "@mantine/hooks";
import { IconFilterOff } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useEffect, useLayoutEffect, useRef, useState } from "react";

import { useProject } from "../common/queries";
import { membersQuery } from "../common/roles";
import { Empty, Pending } from "../common/states";
import type { Ticked } from "./assignments";
import { NO_FILTERS, useFilters } from "./filters";
import { FrameCard } from "./FrameCard";
import css from "./frames.module.css";
import { useFrames, type Frame } from "./useFrames";

const GAP = 14;
const CAPTION_HEIGHT = 54;
const ERROR_HEIGHT = 58;
const SPARE_ROWS = 2;

/** By view, so that coming back from the editor lands on the same row. */
const scrollPositions = new Map<string, number>();

interface Props {
  view: string;
  ticked: Ticked;
  onTick?: (frame: Frame) => void;
}

/** Only the rows in view, and a few around them, are in the document. */
export function FrameGrid({ view, ticked, onTick }: Props) {
  const { project } = useProject();
  const members = useQuery(membersQuery(project.id)).data;
  const [filters, update] = useFilters();
  const [range, setRange] = useState({ first: 0, length: 0 });
  const query = useFrames(filters, range.first);
  const frames = query.data?.frames ?? [];

  const element = useRef<HTMLDivElement>(null);
  const { ref: measure, width } = useElementSize();
  const ref = useMergedRef(element, measure);
  const aspect = typicalAspect(frames);
  const columns = Math.max(1, Math.floor((width + GAP) / (180 * Math.sqrt(aspect) + GAP)));
  const photoHeight = Math.round(((width + GAP) / columns - GAP) / aspect);
  const cardHeight = photoHeight + CAPTION_HEIGHT + (filters.failed ? ERROR_HEIGHT : 0);
  const pitch = cardHeight + GAP;
  const measured = width > 0;

  useEffect(() => {
    if (measured) scrollTo(0, scrollPositions.get(view) ?? 0);
  }, [view, measured]);
  useLayoutEffect(() => {
    if (!measured) return;
    const follow = () => {
      const above = -element.current!.getBoundingClientRect().top;
      const first = columns * Math.max(0, Math.floor(above / pitch) - SPARE_ROWS);
      const length = columns * (Math.ceil(innerHeight / pitch) + 1 + 2 * SPARE_ROWS);
      setRange((old) => (old.first === first && old.length === length ? old : { first, length }));
    };
    const listening = new AbortController();
    const { signal } = listening;
    addEventListener("scroll", () => scrollPositions.set(view, scrollY), { signal });
    addEventListener("scroll", follow, { signal });
    addEventListener("resize", follow, { signal });
    follow();
    return () => listening.abort();
  }, [view, measured, columns, pitch]);

  return (
    <>
      <Box
        ref={ref}
        role="list"
        aria-label="Frames"
        className={css.grid}
        data-ticking={ticked.size > 0}
        style={{
          "--photo-height": `${photoHeight}px`,
          gap: GAP,
          gridTemplateColumns: `repeat(${columns}, minmax(0, 1fr))`,
          gridAutoRows: cardHeight,
          height: Math.ceil(frames.length / columns) * pitch,
          paddingTop: Math.ceil(Math.min(range.first, frames.length) / columns) * pitch,
        }}
      >
        {frames.slice(range.first, range.first + range.length).map((frame) => (
          <FrameCard
            key={frame.id}
            frame={frame}
            project={project}
            assignee={members?.find(({ id }) => id === frame.assigned_to)?.name}
            ticked={ticked.has(frame.id)}
            onTick={onTick}
          />
        ))}
      </Box>
      {!query.data ? (
        <Pending query={query} />
      ) : !query.data.complete ? (
        <Center py="md">
          <Loader size="sm" aria-label="Loading more" />
        </Center>
      ) : (
        !frames.length && (
          <Empty icon={IconFilterOff} title="No frame matches" text="Try fewer filters.">
            <Button variant="default" onClick={() => update(NO_FILTERS)}>
              Clear the filters
            </Button>
          </Empty>
        )
      )}
    </>
  );
}

/** Cards take the shape of the project's photos, so wide dash-camera frames waste no room. */
function typicalAspect(frames: Frame[]): number {
  const aspects = frames.slice(0, 15).map(({ width, height }) => (width ?? 1) / (height ?? 1));
  const median = aspects.sort((a, b) => a - b)[aspects.length >> 1] ?? 1;
  return Math.min(Math.max(median, 4 / 3), 3.4);
}
