import { Progress } from "@mantine/core";

import type { Schemas } from "../../api/client";
import { number } from "./text";

export type Status = Schemas["FrameStatus"];

export const STATUSES: Record<Status, { label: string; color: string }> = {
  detecting: { label: "Awaiting detection", color: "var(--mantine-color-cyan-5)" },
  todo: { label: "To do", color: "var(--mantine-color-dark-2)" },
  started: { label: "Started", color: "var(--mantine-color-iris-4)" },
  skipped: { label: "Skipped", color: "var(--mantine-color-grape-4)" },
  rejected: { label: "Rejected", color: "var(--mantine-color-red-5)" },
  done: { label: "Submitted", color: "var(--mantine-color-teal-5)" },
};

export const doneText = ({ done, total }: Schemas["FrameCounts"]) =>
  total ? `${number(done)} of ${number(total)} submitted` : "No frames yet";

export function StatusBar({ frames }: { frames: Schemas["FrameCounts"] }) {
  return (
    <Progress.Root size={6} transitionDuration={300}>
      {(["done", "rejected", "started", "skipped"] as const).map((status) => (
        <Progress.Section
          key={status}
          aria-label={STATUSES[status].label}
          color={STATUSES[status].color}
          value={(100 * frames[status]) / (frames.total || 1)}
        />
      ))}
    </Progress.Root>
  );
}
