import { Button, Center, Loader, SegmentedControl, Text } from "@mantine/core";
import { IconAlertTriangle, IconChartDots3 } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useMemo, useState } from "react";

import { useProject } from "../common/queries";
import { useRole } from "../common/roles";
import { Empty } from "../common/states";
import { number } from "../common/text";
import { byClass, byCluster, byStatus, plain, type ColourBy, type Legend } from "./colourings";
import css from "./explore.module.css";
import { pointsWhere } from "./map/points";
import { MapView } from "./MapView";
import { coloursQuery, isEmbedding, type Embedder } from "./queries";
import type { DrawnMap, MapControl } from "./useMap";

const COLOUR_BY = [
  { value: "status", label: "Status" },
  { value: "cluster", label: "Cluster" },
  { value: "class", label: "Class" },
] satisfies { value: ColourBy; label: string }[];

interface Choosing {
  highlighted: number[] | null;
  revealed: number[] | null;
  /** With no points, the choice is cleared. */
  onChoose: (title: string, points: number[]) => void;
}

interface Props extends Choosing {
  map: MapControl;
  embedder: Embedder;
}

export function MapPanel({ map, embedder, ...choosing }: Props) {
  const { drawn, stage, error, isOutdated } = map;
  const [colourBy, setColourBy] = useState<ColourBy>("cluster");
  const { leads } = useRole();
  const draw = (label: string, size = "sm") =>
    leads && (
      <Button size={size} variant="default" onClick={() => map.draw()}>
        {label}
      </Button>
    );
  if (!drawn) {
    return (
      <Center component="section" aria-label="Map" className={css.map}>
        {stage ? (
          <Empty
            icon={IconChartDots3}
            title="Drawing the map"
            text="It takes seconds for a few thousand images, and minutes for 200,000. You can search meanwhile, or leave this page."
          >
            <Loader size={16} />
            <Text size="sm" role="status">
              {stage}
            </Text>
          </Empty>
        ) : error ? (
          <Empty icon={IconAlertTriangle} title="The map could not be drawn" text={error}>
            {draw("Try again")}
          </Empty>
        ) : map.isLoading ? (
          <Loader role="status" aria-label="Loading" />
        ) : (
          <Empty
            icon={IconChartDots3}
            title="No map yet"
            text={
              leads ? whyNoMap(embedder) : "It is drawn when a lead of the project opens this page."
            }
          >
            {embedder.photos > 0 && draw("Draw the images embedded so far")}
          </Empty>
        )}
      </Center>
    );
  }
  return (
    <section aria-label="Map" className={css.map}>
      <ColouredMap key={drawn.version} map={drawn} colourBy={colourBy} {...choosing} />
      <SegmentedControl
        size="xs"
        aria-label="Colour by"
        className={css.colourBy}
        data={COLOUR_BY}
        value={colourBy}
        onChange={setColourBy}
      />
      {(stage || error || isOutdated) && (
        <div role="status" className={css.notice}>
          {stage && <Loader size={14} />}
          {stage ?? error ?? "The pool has changed since this map was drawn."}
          {!stage && draw("Draw again", "compact-xs")}
        </div>
      )}
    </section>
  );
}

function whyNoMap(embedder: Embedder): string {
  if (embedder.photos || isEmbedding(embedder)) return "It is drawn once every image is embedded.";
  if (embedder.spec === "external") return "It is drawn from the vectors that you push.";
  return "It is drawn from embeddings of photos, and this project has none. Lidar frames need cameras.";
}

function ColouredMap(props: Choosing & { map: DrawnMap; colourBy: ColourBy }) {
  const { map, colourBy, onChoose, ...view } = props;
  const { id, classes } = useProject().project;
  const { points, clusters } = map;
  const { data: values, error } = useQuery({
    ...coloursQuery(id, map.version, colourBy === "class" ? "class" : "status"),
    enabled: colourBy !== "cluster",
  });
  const legend = useMemo(() => {
    if (colourBy === "cluster") return byCluster(points, clusters);
    if (!values) return plain(points);
    return colourBy === "class" ? byClass(values, classes) : byStatus(values);
  }, [colourBy, points, clusters, values, classes]);
  const notes = {
    status: "",
    cluster: clusters >= legend.labels.length ? "Smaller clusters repeat these colours" : "",
    class: "A frame has the colour of its rarest class",
  };
  const choose = (value: number) =>
    onChoose(
      legend.labels[value]!,
      pointsWhere(points, (point) => legend.values[point] === value),
    );
  return (
    <>
      <MapView
        points={points}
        colouring={legend}
        {...view}
        onClick={(point) => onChoose("One image", point < 0 ? [] : [point])}
        onLasso={(chosen) => onChoose("Lasso", chosen)}
      />
      <LegendBar legend={legend} note={error?.message ?? notes[colourBy]} onChoose={choose} />
    </>
  );
}

interface LegendProps {
  legend: Legend;
  note: string;
  onChoose: (value: number) => void;
}

function LegendBar({ legend: { labels, palette, counts }, note, onChoose }: LegendProps) {
  const present = [...labels.keys()].filter((value) => counts[value]);
  return (
    <div role="group" aria-label="Legend" className={css.legend}>
      {present
        .sort((a, b) => Number(b === 0) - Number(a === 0) || counts[b]! - counts[a]!)
        .map((value) => (
          <button key={value} onClick={() => onChoose(value)}>
            <i style={{ background: palette[value] }} />
            {labels[value]} <small>{number(counts[value]!)}</small>
          </button>
        ))}
      <span>{note}</span>
    </div>
  );
}
