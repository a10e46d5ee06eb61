import { Text } from "@mantine/core";
import { keepPreviousData, useQuery } from "@tanstack/react-query";

import { api, unwrap } from "../../../api/client";
import { ClassName, Panel } from "../../common/parts";
import { useProject } from "../../common/queries";
import { Pending } from "../../common/states";
import { number } from "../../common/text";
import { usePaged } from "../../common/usePaged";
import { aboutRound, keyOfRound, type Round } from "./queries";
import css from "./rounds.module.css";

const ROWS = 20;
const COUNTED = {
  detections:
    "Fused boxes in this round, beside the mean of random picks of as many frames. The rarest class comes first.",
  text: "Images by their nearest class name, beside the mean of random picks of as many frames. The rarest class comes first.",
  nothing:
    "Nothing was known of these frames' classes when they were picked. Their labels are counted here as they are submitted.",
};

const short = (value: number) =>
  value.toLocaleString("en", { maximumFractionDigits: value < 10 ? 1 : 0 });

export function Balance({ round }: { round: Round }) {
  const { id, classes } = useProject().project;
  const query = useQuery({
    queryKey: [...keyOfRound(id, round), "balance"],
    queryFn: () =>
      unwrap(
        api.GET("/api/projects/{project_id}/rounds/{number}/balance", aboutRound(id, round.number)),
      ),
    placeholderData: keepPreviousData,
  });
  const rows = query.data?.filter((row) => classes[row.class_id]).reverse() ?? [];
  const { shown, pager } = usePaged(rows, ROWS);
  const counted = round.outcome?.balance_of;
  // Square roots keep the rare classes' bars visible beside the commonest one's.
  const longest = Math.sqrt(Math.max(...rows.flatMap(({ picked, random }) => [picked, random])));
  const bar = (value: number, className?: string) => (
    <i className={className} style={{ width: `${(100 * Math.sqrt(value)) / longest}%` }} />
  );
  return (
    <Panel title="Class balance" text={COUNTED[counted ?? "nothing"]}>
      {!query.data && <Pending query={query} />}
      {rows.length > 0 && (
        <table className={css.balance}>
          <thead>
            <tr>
              <th>Class</th>
              {counted && (
                <>
                  <th
                    aria-label="Bars, on a square-root scale"
                    title="The bars have a square-root scale"
                  />
                  <th>
                    <i className={css.picked} /> Round
                  </th>
                  <th>
                    <i className={css.random} /> Random
                  </th>
                  <th>Ratio</th>
                </>
              )}
              {round.submitted > 0 && <th>Labelled</th>}
            </tr>
          </thead>
          <tbody>
            {shown.map(({ class_id, picked, random, labelled }) => (
              <tr key={class_id}>
                <td>
                  <ClassName entry={classes[class_id]!} />
                </td>
                {counted && (
                  <>
                    <td className={css.bars}>
                      {bar(picked, css.picked)}
                      {bar(random, css.random)}
                    </td>
                    <td>{number(picked)}</td>
                    <td>{short(random)}</td>
                    <Text component="td" inherit c={picked >= 1.5 * random ? "teal.4" : "dimmed"}>
                      {random ? `${(picked / random).toFixed(1)}×` : "–"}
                    </Text>
                  </>
                )}
                {round.submitted > 0 && <td>{number(labelled)}</td>}
              </tr>
            ))}
          </tbody>
        </table>
      )}
      {pager}
    </Panel>
  );
}
