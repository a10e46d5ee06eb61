/** The timeline's rows. Each spreads a range of a scene's steps over its width. */

import { memo, type CSSProperties, type ReactNode } from "react";

import { STATUSES, type Status } from "../../pages/common/statuses";
import type { LaneEntry } from "./calls";
import css from "./scene.module.css";

export interface Range {
  readonly first: number;
  readonly count: number;
}

/** In a row of more steps than this, one stands for several. */
const MAX_CELLS = 600;

export function placeIn({ first, count }: Range, step: number, steps = 1): CSSProperties {
  return { left: `${(100 * (step - first)) / count}%`, width: `${(100 * steps) / count}%` };
}

/** Stretches of steps with the same value; those without one are left out. */
export function runsOf<T>(range: Range, valueAt: (step: number) => T | undefined) {
  const end = range.first + range.count;
  const stride = Math.ceil(range.count / MAX_CELLS);
  const runs: { step: number; steps: number; value: T }[] = [];
  for (let step = range.first; step < end; step += stride) {
    const steps = Math.min(stride, end - step);
    let value: T | undefined;
    for (let inside = 0; inside < steps; inside++) value ??= valueAt(step + inside);
    const last = runs.at(-1);
    if (last && last.value === value && last.step + last.steps === step) last.steps += steps;
    else if (value !== undefined) runs.push({ step, steps, value });
  }
  return runs;
}

export const StatusStrip = memo(function StatusStrip({
  statuses,
  ...range
}: Range & { statuses: readonly Status[] }) {
  return (
    <div className={css.statuses} style={{ "--count": range.count } as CSSProperties}>
      {runsOf(range, (step) => statuses[step]).map(({ step, steps, value }) => (
        <span
          key={step}
          data-status={value}
          title={STATUSES[value].label}
          style={{ ...placeIn(range, step, steps), color: STATUSES[value].color }}
        />
      ))}
    </div>
  );
});

export const Ruler = memo(function Ruler(range: Range) {
  const every = range.count > 50 ? 10 : range.count > 15 ? 5 : 1;
  const steps = Array.from({ length: range.count }, (_, offset) => range.first + offset);
  return (
    <div className={css.ruler} aria-hidden>
      {steps
        .filter((step) => (step + 1) % every === 0 || step === 0)
        .map((step) => (
          <span key={step} style={placeIn(range, step)}>
            {step + 1}
          </span>
        ))}
    </div>
  );
});

interface LaneProps {
  range: Range;
  color: string;
  entryAt: (step: number) => Omit<LaneEntry, "frame_id"> | undefined;
  keyframes?: boolean;
  children?: ReactNode;
}

export function Lane({ range, color, entryAt, keyframes = true, children }: LaneProps) {
  const steps = Array.from({ length: keyframes ? range.count : 0 }, (_, n) => range.first + n);
  return (
    <div className={css.lane} style={{ color }}>
      {runsOf(range, (step) => entryAt(step)?.source).map(({ step, steps, value }) => (
        <span key={step} data-source={value} style={placeIn(range, step, steps)} />
      ))}
      {steps
        .filter((step) => entryAt(step)?.keyframe)
        .map((step) => (
          <i
            key={step}
            role="img"
            aria-label={`Keyframe ${step + 1}`}
            style={placeIn(range, step)}
          />
        ))}
      {children}
    </div>
  );
}
