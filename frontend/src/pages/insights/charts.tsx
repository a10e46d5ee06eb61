import "@mantine/charts/styles.css";

import { ChartTooltip, type ChartSeries, type LineChartProps } from "@mantine/charts";
import { Group, Text } from "@mantine/core";
import type { ReactNode } from "react";

import css from "./insights.module.css";

/** What every chart shares. */
export const CHART = {
  h: 260,
  gridColor: "dark.5",
  textColor: "dark.2",
  tickLine: "none",
} as const;

/** A tooltip whose heading puts its place on the x axis into words. */
export const titled = (
  title: (x: unknown) => string,
  series: ChartSeries[],
  format: (value: number) => string,
): LineChartProps["tooltipProps"] => ({
  content: ({ label, payload }) => (
    <ChartTooltip
      label={title(label)}
      payload={payload}
      series={series}
      valueFormatter={(value) => format(value)}
    />
  ),
});

export const FUSION_COLOR = "iris.4";
const COLORS = ["teal", "orange", "blue", "pink", "lime", "cyan", "red", "yellow", "grape", "gray"];
export const colorAt = (place: number) => `${COLORS[place % COLORS.length]}.5`;
const cssColor = (color: string) => `var(--mantine-color-${color.replace(".", "-")})`;

export function Swatch({ color, children }: { color: string; children: ReactNode }) {
  return (
    <span className={css.swatch}>
      <i style={{ background: cssColor(color) }} />
      <span>{children}</span>
    </span>
  );
}

export function Legend({ series }: { series: { name: string; label: string; color: string }[] }) {
  return (
    <Group justify="center" gap={4} fz="xs" style={{ columnGap: 18 }}>
      {series.map(({ name, label, color }) => (
        <Swatch key={name} color={color}>
          {label}
        </Swatch>
      ))}
    </Group>
  );
}

interface MeterProps {
  /** From 0 to 1. */
  value: number;
  color: string;
  children: ReactNode;
}

/** A bar in a table's cell, after its figure. */
export function Meter({ value, color, children }: MeterProps) {
  const background = color.includes(".") ? cssColor(color) : color;
  return (
    <span className={css.meter}>
      <b>{children}</b>
      <span>
        <i style={{ width: `${100 * Math.min(value, 1)}%`, background }} />
      </span>
    </span>
  );
}

export function Note({ children }: { children: ReactNode }) {
  return (
    <Text size="xs" c="dimmed" maw={980}>
      {children}
    </Text>
  );
}

export function Nothing({ children }: { children: ReactNode }) {
  return (
    <Text size="sm" c="dimmed" className={css.nothing}>
      {children}
    </Text>
  );
}
