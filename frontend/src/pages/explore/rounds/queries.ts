import { queryOptions } from "@tanstack/react-query";

import { api, unwrap, type Schemas } from "../../../api/client";
import { about } from "../../common/queries";
import { aboutQueue } from "../queries";

export type Round = Schemas["RoundOut"];
export type Settings = Schemas["RoundSettings"];
export type Strategy = NonNullable<Settings["strategy"]>;

export const STRATEGIES: Record<Strategy, { label: string; text: string }> = {
  default: {
    label: "Recommended mix",
    text: "Rare classes, fusion's doubts, and what is unlike the labelled frames: whichever of these the project has. It cannot seek a class that no detector knows.",
  },
  "open-world": {
    label: "Open-world exploring",
    text: "Images that are alone in their cluster, then those of pairs, and so on.",
  },
  "closed-world": {
    label: "Closed-world mining",
    text: "Sorts images by their nearest class name, and takes the unusual ones of each class in turn.",
  },
  random: { label: "Random", text: "The baseline." },
};

export const titleOf = ({ name, settings }: Round) =>
  name ?? (settings ? STRATEGIES[settings.strategy ?? "default"].label : "Chosen by hand");

export const aboutRound = (project_id: number, number: number) => ({
  params: { path: { project_id, number } },
});

export const roundsQuery = (id: number) =>
  queryOptions({
    queryKey: [...aboutQueue(id), "rounds"],
    queryFn: () => unwrap(api.GET("/api/projects/{project_id}/rounds", about(id))),
    refetchInterval: ({ state }) =>
      state.data?.some((round) => round.state === "computing") ? 500 : 5_000,
  });

/** A deleted round's number can come back, and its submissions change what is shown of it. */
export const keyOfRound = (id: number, { number, created_at, submitted }: Round) =>
  [...aboutQueue(id), "round", number, created_at, submitted] as const;
