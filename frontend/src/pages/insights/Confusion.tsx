import { Box, Group, SimpleGrid, Stack, Tabs, Text } from "@mantine/core";
import { useMemo, useState } from "react";

import { Figure, Panel } from "../common/parts";
import { useProject, type ObjectClass } from "../common/queries";
import { count, number, percent } from "../common/text";
import css from "./insights.module.css";
import { arrange, outcomeOf, OUTCOMES, type Cell, type Matrix, type Outcome } from "./matrix";
import { classOf, shade, type InsightProps } from "./shared";

const ROWS_IN_VIEW = 22;
const compact = new Intl.NumberFormat("en", { notation: "compact" });

export function Confusion({ insights: { detectors } }: InsightProps) {
  const { classes } = useProject().project;
  const [chosen, choose] = useState<string | null>(null);
  const detector = detectors.find(({ id }) => String(id) === chosen) ?? detectors[0]!;
  const matrix = useMemo(() => arrange(detector.confusion), [detector]);
  return (
    <Panel
      title="Confusion matrices"
      text="A row is what the objects really were and a column is what the detector said, so the diagonal is right and everything else is work for you. The stronger the colour, the larger the share of its row."
    >
      <Tabs value={String(detector.id)} onChange={choose}>
        <Tabs.List mb="md">
          {detectors.map(({ id, name }) => (
            <Tabs.Tab key={id} value={String(id)} maw={320} className={css.tab} title={name}>
              {name}
            </Tabs.Tab>
          ))}
        </Tabs.List>
        <Tabs.Panel value={String(detector.id)} className={css.confusion}>
          {matrix.order.length ? (
            <>
              <Stack gap="xs" align="center">
                <HeatMap name={detector.name} matrix={matrix} classes={classes} />
                <Text size="xs" c="dimmed">
                  {number(matrix.order.length)} of {count(classes.length, "class", "classes")} met
                  so far, commonest first
                  {matrix.order.length > ROWS_IN_VIEW && ". Scroll the matrix for the rarer ones."}
                </Text>
              </Stack>
              <Summary matrix={matrix} classes={classes} />
            </>
          ) : (
            <Text c="dimmed" size="sm">
              The submitted frames say nothing about this detector yet.
            </Text>
          )}
        </Tabs.Panel>
      </Tabs>
    </Panel>
  );
}

interface Props {
  matrix: Matrix;
  classes: ObjectClass[];
}

function describe(cell: Cell, classes: ObjectClass[]): string {
  const [truth, said] = [cell.true, cell.predicted].map((id) =>
    id === null ? null : classOf(classes, id).name,
  );
  return {
    right: `${truth} found`,
    wrong: `${truth} taken for ${said}`,
    missed: `${truth} missed`,
    false: `background taken for ${said}`,
  }[outcomeOf(cell)];
}

/** Only cells with a count are elements, so a thousand classes cost no million cells. */
function HeatMap({ name, matrix: { order, rows }, classes }: Props & { name: string }) {
  const axis = [...order, null];
  const columnOf = new Map(axis.map((id, index) => [id, index + 2]));
  const label = (id: number | null, none: string) =>
    id === null ? none : classOf(classes, id).name;
  const side = Math.round(Math.min(Math.max(480 / axis.length, 28), 72));
  return (
    <div className={css.heatScroll} tabIndex={0}>
      <Box
        role="table"
        aria-label={`Confusion matrix of ${name}`}
        className={css.heat}
        style={{ "--side": `${side}px`, "--columns": axis.length, fontSize: side > 40 ? 14 : 11 }}
      >
        <div role="row">
          <div role="columnheader" className={css.corner}>
            said →<br />
            really ↓
          </div>
          {axis.map((id) => (
            <div key={id} role="columnheader" title={label(id, "missed")} data-none={id === null}>
              <span>{label(id, "missed")}</span>
            </div>
          ))}
        </div>
        {axis.map((id) => {
          const { cells = [], total = 0 } = rows.get(id) ?? {};
          return (
            <div key={id} role="row">
              <div role="rowheader" title={label(id, "background")} data-none={id === null}>
                <span>{label(id, "background")}</span>
                <small>{compact.format(total)}</small>
              </div>
              {cells.map((cell) => (
                <div
                  key={cell.predicted}
                  role="cell"
                  aria-colindex={columnOf.get(cell.predicted)}
                  data-none={cell.predicted === null}
                  title={`${describe(cell, classes)}: ${number(cell.count)} of ${number(total)}`}
                  style={{
                    gridColumn: columnOf.get(cell.predicted),
                    background: shade(OUTCOMES[outcomeOf(cell)].color, cell.count / total),
                  }}
                >
                  {compact.format(cell.count)}
                </div>
              ))}
              <div className={css.missedColumn} />
            </div>
          );
        })}
      </Box>
    </div>
  );
}

function Summary({ matrix: { totals, mistakes }, classes }: Props) {
  const objects = totals.right + totals.wrong + totals.missed;
  return (
    <Stack gap="lg">
      <SimpleGrid cols={2}>
        {(Object.keys(OUTCOMES) as Outcome[]).map((outcome) => {
          const { label, color } = OUTCOMES[outcome];
          const total = totals[outcome];
          return (
            <div key={outcome} className={css.outcome} style={{ borderColor: shade(color, 1) }}>
              <Figure
                label={label}
                value={outcome === "false" ? number(total) : percent(total / (objects || 1))}
              />
            </div>
          );
        })}
      </SimpleGrid>
      {mistakes.length > 0 && (
        <Stack gap={6}>
          <Text size="sm" fw={600}>
            Commonest mistakes
          </Text>
          {mistakes.slice(0, 12).map((cell) => (
            <Group key={`${cell.true} ${cell.predicted}`} wrap="nowrap" gap="xs" fz="sm">
              <Text inherit c="dimmed" flex={1} truncate>
                {describe(cell, classes)}
              </Text>
              {number(cell.count)}
            </Group>
          ))}
        </Stack>
      )}
    </Stack>
  );
}
