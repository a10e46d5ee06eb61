import { Text } from "@mantine/core";

import type { Schemas } from "../../api/client";
import { Panel } from "../common/parts";
import { number, percent } from "../common/text";
import css from "./insights.module.css";
import { shade, type InsightProps } from "./shared";

export function Diversity({ insights: { detectors, diversity } }: InsightProps) {
  const pairs = new Map(diversity.map((pair) => [`${pair.first} ${pair.second}`, pair]));
  const columns = detectors.slice(1);
  return (
    <Panel
      title="Diversity matrix"
      text="The share of objects that only one of two detectors got right (✓). Fusion gains most from detectors that err differently; two that always agree are one too many."
    >
      {columns.length ? (
        <div className={css.scroll}>
          <table className={css.diversity}>
            <thead>
              <tr>
                <td />
                {columns.map(({ id, name }) => (
                  <th key={id} scope="col">
                    {name}
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>
              {detectors.slice(0, -1).map((first) => (
                <tr key={first.id}>
                  <th scope="row">{first.name}</th>
                  {columns.map((second) => {
                    const pair = pairs.get(`${first.id} ${second.id}`);
                    return (
                      <td key={second.id}>
                        {pair && <Pair pair={pair} first={first.name} second={second.name} />}
                      </td>
                    );
                  })}
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      ) : (
        <Text size="sm">It takes two detectors to compare.</Text>
      )}
    </Panel>
  );
}

interface PairProps {
  pair: Schemas["PairInsight"];
  first: string;
  second: string;
}

function Pair({ pair, first, second }: PairProps) {
  const { both, only_first, only_second, neither, disagreement } = pair;
  const compared = both + only_first + only_second + neither > 0;
  return (
    <div
      role="group"
      aria-label={`${first} and ${second}`}
      className={css.pairCell}
      style={{ background: shade("iris-7", disagreement) }}
    >
      <strong title="Disagreement">{compared ? percent(disagreement, 1) : "–"}</strong>
      <div className={css.counts}>
        <i />
        <i title={`${second} right`}>✓</i>
        <i title={`${second} wrong`}>✗</i>
        <i title={`${first} right`}>✓</i>
        <span title="Both right">{number(both)}</span>
        <b title={`Only ${first} right`}>{number(only_first)}</b>
        <i title={`${first} wrong`}>✗</i>
        <b title={`Only ${second} right`}>{number(only_second)}</b>
        <span title="Neither right">{number(neither)}</span>
      </div>
    </div>
  );
}
