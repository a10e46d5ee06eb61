import { Button, Group, NumberInput, SegmentedControl, Text } from "@mantine/core";
import { useInfiniteQuery } from "@tanstack/react-query";
import { useMemo, useState } from "react";

import { api, unwrap } from "../../api/client";
import { aboutProject, useProject } from "../common/queries";
import { useRole } from "../common/roles";
import { Pending } from "../common/states";
import { count, number } from "../common/text";
import { clusterColour, clusterName } from "./colourings";
import css from "./explore.module.css";
import { keyOf, pointsWhere } from "./map/points";
import type { Image } from "./queries";
import { Results } from "./Results";
import { Photo } from "./Thumb";
import type { DrawnMap, MapControl } from "./useMap";

export type BrowseTab = "clusters" | "lone" | "duplicates";

const GROUPS_PER_PAGE = 30;
const EXPLANATIONS = {
  clusters: "Images that are alike, within a mean cosine distance.",
  lone: "Each is alone in its cluster. Open-world exploring picks these first.",
  duplicates: "Nearly identical images. Labelling one of each group is usually enough.",
};

interface Props {
  map: MapControl;
  drawn: DrawnMap;
  tab: BrowseTab;
  onTab: (tab: BrowseTab) => void;
  onChoose: (title: string, points: number[]) => void;
  onMoreLike: (image: Image) => void;
}

export const lonePoints = ({ points, clusters }: Pick<DrawnMap, "points" | "clusters">) =>
  pointsWhere(points, (point) => points.clusters[point]! >= clusters);

export function Browse({ map, drawn, tab, onTab, onChoose, onMoreLike }: Props) {
  const { points, clusters, version } = drawn;
  const { leads } = useRole();
  const lone = useMemo(
    () => lonePoints({ points, clusters }).map((point) => keyOf(points, point)),
    [points, clusters],
  );
  const option = (value: BrowseTab, name: string) => ({
    value,
    label: (
      <>
        {name} <small className={css.count}>{number(drawn[value])}</small>
      </>
    ),
  });
  const tabs = [
    option("clusters", "Clusters"),
    option("lone", "Lone"),
    option("duplicates", "Near-duplicates"),
  ];
  return (
    <>
      <div className={css.sideHead}>
        <SegmentedControl
          fullWidth
          size="xs"
          aria-label="Browse"
          data={tabs}
          value={tab}
          onChange={onTab}
        />
        <Text size="xs" c="dimmed">
          {EXPLANATIONS[tab]}
        </Text>
        {leads && tab !== "duplicates" && (
          <Threshold key={version} map={map} current={drawn.threshold} />
        )}
      </div>
      {tab === "lone" ? (
        <Results key={version} title="Lone images" images={lone} onMoreLike={onMoreLike} />
      ) : (
        <Groups key={tab} kind={tab} drawn={drawn} onChoose={onChoose} />
      )}
    </>
  );
}

function Threshold({ map, current }: { map: MapControl; current: number }) {
  const [typed, setTyped] = useState<string | number>(current);
  const isChanged = typed !== "" && Number(typed) !== current;
  const small = { size: "compact-xs", variant: "default", disabled: !!map.stage };
  return (
    <Group
      component="form"
      gap="xs"
      onSubmit={(event) => {
        event.preventDefault();
        if (isChanged) map.draw(Number(typed));
      }}
    >
      <Text size="xs">Threshold</Text>
      <NumberInput
        size="xs"
        w={76}
        aria-label="Threshold"
        min={0}
        max={2}
        step={0.01}
        hideControls
        value={typed}
        onChange={setTyped}
      />
      {isChanged ? (
        <Button type="submit" {...small}>
          Cluster again
        </Button>
      ) : map.wantedThreshold === null ? (
        <Text size="xs" c="dimmed">
          from the data
        </Text>
      ) : (
        <Button {...small} onClick={() => map.draw(null)}>
          Take it from the data
        </Button>
      )}
    </Group>
  );
}

type GroupsProps = Pick<Props, "drawn" | "onChoose"> & { kind: "clusters" | "duplicates" };

function Groups({ kind, drawn: { points, version }, onChoose }: GroupsProps) {
  const project_id = useProject().project.id;
  const query = useInfiniteQuery({
    queryKey: [...aboutProject(project_id), "groups", version, kind],
    queryFn: ({ pageParam: cursor }) =>
      unwrap(
        api.GET("/api/projects/{project_id}/map/groups", {
          params: {
            path: { project_id },
            query: { kind, version, cursor, limit: GROUPS_PER_PAGE },
          },
        }),
      ),
    initialPageParam: "",
    getNextPageParam: (page) => page.next_cursor,
    staleTime: Infinity,
  });
  const groups = query.data?.pages.flatMap((page) => page.items);
  const isCluster = kind === "clusters";
  const nameOf = (id: number) => (isCluster ? clusterName(id) : `Near-duplicates ${id + 1}`);
  const choose = (id: number) =>
    onChoose(
      nameOf(id),
      pointsWhere(points, (point) => points[kind][point] === id),
    );
  return (
    <div className={css.scroll}>
      {!groups && <Pending query={query} />}
      {groups?.length === 0 && (
        <Text c="dimmed" size="sm" ta="center" py="xl">
          {isCluster
            ? "Every image is alone at this threshold."
            : "No two images are nearly identical."}
        </Text>
      )}
      {groups?.map(({ id, size, images }) => (
        <button key={id} className={css.group} onClick={() => choose(id)}>
          <span>
            {isCluster && <i style={{ background: clusterColour(id) }} />}
            {nameOf(id)} <small className={css.count}>{count(size, "image")}</small>
          </span>
          {images.map((image) => (
            <Photo key={`${image.frame_id} ${image.camera}`} image={image} />
          ))}
        </button>
      ))}
      {query.hasNextPage && (
        <Button
          fullWidth
          mt="xs"
          variant="default"
          loading={query.isFetching}
          onClick={() => void query.fetchNextPage()}
        >
          Show more
        </Button>
      )}
    </div>
  );
}
