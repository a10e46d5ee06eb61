import { queryOptions } from "@tanstack/react-query";

import { api, unwrap, type Schemas } from "../../api/client";
import { about, aboutProject } from "../common/queries";

export type Webhook = Schemas["WebhookOut"];
export type EventName = Webhook["events"][number];

export const EVENTS: Record<EventName, string> = {
  "batch.ready": "A push’s frames are all detected, and can be labelled",
  "round.picked": "A round’s frames have been picked",
  "round.finished": "A round’s last frame is submitted",
  "frame.approved": "A reviewer accepts or fixes a frame",
  "prune.prompt": "A detector adds next to nothing",
};

export const WEBHOOK = "/api/projects/{project_id}/webhooks/{webhook_id}";
export const aboutWebhooks = (id: number) => [...aboutProject(id), "webhooks"];

export const webhooksQuery = (id: number) =>
  queryOptions({
    queryKey: aboutWebhooks(id),
    queryFn: () => unwrap(api.GET("/api/projects/{project_id}/webhooks", about(id))),
  });

export const deliveriesQuery = (project_id: number, webhook_id: number, limit: number) =>
  queryOptions({
    queryKey: [...aboutWebhooks(project_id), webhook_id, limit],
    queryFn: () =>
      unwrap(
        api.GET(`${WEBHOOK}/deliveries`, {
          params: { path: { project_id, webhook_id }, query: { limit } },
        }),
      ),
    refetchInterval: ({ state }) =>
      state.data?.items.some((delivery) => delivery.state === "pending") ? 1_000 : 5_000,
  });
