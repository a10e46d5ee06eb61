import { Text } from "@mantine/core";

import { Panel } from "../common/parts";
import { count, number, percent, sum } from "../common/text";
import css from "./insights.module.css";
import type { InsightProps } from "./shared";

export function Agreement({ insights: { agreement, detectors } }: InsightProps) {
  const bars = Array.from(
    { length: detectors.length + 1 },
    (_, right) => agreement.find((bar) => bar.detectors_right === right)?.objects ?? 0,
  );
  const tallest = Math.max(...bars, 1);
  const total = sum(bars) || 1;
  return (
    <Panel
      title="Agreement"
      text="Objects by how many detectors got them right. Those in the middle are where fusion has to choose whom to trust; those at 0 call for a better or a different detector."
    >
      <ol className={css.histogram}>
        {bars.map((objects, right) => (
          <li key={right} title={`${count(objects, "object")} with ${right} right`}>
            <b>{number(objects)}</b>
            <span>{percent(objects / total)}</span>
            <i data-none={right === 0} style={{ height: 1 + (170 * objects) / tallest }} />
            <small>{right}</small>
          </li>
        ))}
      </ol>
      <Text size="xs" c="dimmed" ta="center" mt={-12}>
        detectors right
      </Text>
    </Panel>
  );
}
