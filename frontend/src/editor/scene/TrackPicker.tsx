import { skipToken, useQuery } from "@tanstack/react-query";
import { useEffect } from "react";

import { contains, count } from "../../pages/common/text";
import { classLook, itemLook } from "../model/classes";
import type { Item } from "../model/item";
import { captionOf } from "../model/marks";
import { useCommands, useEditor, useScene, useSession } from "../ui/context";
import shared from "../ui/editor.module.css";
import { SearchList, useSearch } from "../ui/SearchList";
import { calls, type LaneEntry } from "./calls";
import css from "./scene.module.css";
import { Lane, placeIn } from "./Strips";

/** The scene's tracks that are not on this frame, the likeliest to be the same object first. */
function useChoices(frameId: number, item: Item) {
  const classes = useEditor((state) => state.classes);
  const items = useEditor((state) => state.items);
  const earlier = useScene((state) => state.earlierTrack);
  const queryKey = ["editor", "tracks", frameId];
  const { data, error } = useQuery({ queryKey, queryFn: () => calls.tracks(frameId), gcTime: 0 });
  const present = new Set(items.map(({ track }) => track));
  // Numbers are given in turn, so near ones began at about the same time.
  const near = item.track ?? data?.at(-1)?.track ?? 0;
  const choices = data
    ?.filter(({ track }) => !present.has(track))
    .sort(
      (a, b) =>
        Number(b.track === earlier) - Number(a.track === earlier) ||
        Number(b.class_id === item.classId) - Number(a.class_id === item.classId) ||
        Math.abs(a.track - near) - Math.abs(b.track - near),
    )
    .map(({ track, class_id, frame_count }) => {
      const { name, color } = classLook(classes, class_id);
      return { id: track, color, name: `${name} ${track}`, note: count(frame_count, "frame") };
    });
  return { choices, error };
}

interface Props {
  item: Item;
  onChoose: (track: number | null) => void;
}

export function TrackPicker({ item, onChoose }: Props) {
  const frameId = useSession((state) => state.task?.frame.id ?? 0);
  const classes = useEditor((state) => state.classes);
  const ownLane = useScene((state) => state.lane);
  const { choices, error } = useChoices(frameId, item);
  const search = useSearch((query) => choices?.filter(({ name }) => contains(name, query)) ?? []);
  const chosen = search.matches[search.marked];
  const track = chosen?.id ?? null;
  useEffect(() => onChoose(track), [onChoose, track]);
  const { data: lane = [] } = useQuery({
    queryKey: ["editor", "lane", frameId, track],
    queryFn: track === null ? skipToken : () => calls.lane(frameId, track),
    gcTime: 0,
  });

  const none = search.query ? "No track matches." : "The scene has no track that this frame lacks.";
  return (
    <>
      <SearchList
        search={search}
        label="Track"
        listLabel="Matching tracks"
        placeholder="Type a number or a class"
        className={css.choices}
      >
        {error?.message ?? (choices && none)}
      </SearchList>
      <div className={css.comparison}>
        <WholeLane
          caption={captionOf(classes, item)}
          color={itemLook(classes, item).color}
          lane={[...ownLane.values(), { frame_id: frameId, source: "draft", keyframe: false }]}
        />
        <WholeLane caption={chosen?.name ?? "–"} color={chosen?.color ?? ""} lane={lane} />
      </div>
    </>
  );
}

function WholeLane({
  caption,
  color,
  lane,
}: {
  caption: string;
  color: string;
  lane: LaneEntry[];
}) {
  const { step } = useCommands().scene;
  const frameIds = useScene((state) => state.outline?.frame_ids) ?? [];
  const entries = new Map(lane.map((entry) => [entry.frame_id, entry]));
  const range = { first: 0, count: frameIds.length };
  const entryAt = (at: number) => entries.get(frameIds[at] ?? -1);
  return (
    <>
      <span className={shared.clipped}>{caption}</span>
      <Lane range={range} color={color} entryAt={entryAt} keyframes={false}>
        <b className={css.here} style={placeIn(range, step)} />
      </Lane>
    </>
  );
}
