/** The marks that the stage is drawn from. Everything here is in screen pixels. */

import { isLightColor } from "@mantine/core";

import { AMBER, INK, type TagPart } from "../model/marks";
import { rect, type Rect } from "../model/shape";
import { grown } from "./rects";
import type { Size } from "./viewport";

export type Pen = CanvasRenderingContext2D;

/** Under a line, so that it shows on light and dark photos alike. */
export const SHADE = "rgba(11, 13, 20, 0.45)";
export const TAG_HEIGHT = 17;
export const TAG_FONT = '600 11px "Inter Variable", system-ui, sans-serif';

const extent = (box: Rect) => [box.x1, box.y1, box.x2 - box.x1, box.y2 - box.y1] as const;

/** Whole pixels make crisp lines, which are also far quicker to draw. */
function snapped(box: Rect) {
  const [x, y] = [Math.round(box.x1), Math.round(box.y1)];
  return [x, y, Math.round(box.x2) - x, Math.round(box.y2) - y] as const;
}

export function outline(pen: Pen, box: Rect, color: string, width = 2, dash: number[] = []): void {
  pen.strokeStyle = color;
  pen.lineWidth = width;
  pen.setLineDash(dash);
  pen.strokeRect(...snapped(box));
}

export function wash(pen: Pen, box: Rect, color: string, opacity: number): void {
  const before = pen.globalAlpha;
  pen.globalAlpha *= opacity;
  pen.fillStyle = color;
  pen.fillRect(...extent(box));
  pen.globalAlpha = before;
}

let hatching: CanvasPattern | null = null;

export function hatch(pen: Pen, box: Rect): void {
  if (!hatching) {
    const tile = new OffscreenCanvas(10, 10);
    const tilePen = tile.getContext("2d")!;
    tilePen.fillStyle = "rgba(11, 13, 20, 0.4)";
    tilePen.fillRect(0, 0, 10, 10);
    tilePen.strokeStyle = "rgba(226, 229, 238, 0.55)";
    tilePen.stroke(new Path2D("M0 10L10 0"));
    hatching = pen.createPattern(tile, "repeat");
  }
  pen.fillStyle = hatching ?? INK;
  pen.fillRect(...extent(box));
}

/** Amber corners outside a flagged box, which tell it apart whatever its class's colour. */
export function brackets(pen: Pen, inner: Rect): void {
  const [x, y, width, height] = snapped(grown(inner, 6));
  const arm = Math.round(Math.min(16, width / 3, height / 3));
  for (const rim of [1, 0]) {
    pen.fillStyle = rim ? INK : AMBER;
    const bar = (left: number, top: number, across: number, down: number) =>
      pen.fillRect(x + left - rim, y + top - rim, across + 2 * rim, down + 2 * rim);
    for (const right of [0, 1]) {
      for (const low of [0, 1]) {
        bar(right * (width - arm), low * (height - 3), arm, 3);
        bar(right * (width - 3), low * (height - arm), 3, arm);
      }
    }
  }
}

/** Dims all but one box, which leads the eye straight to it. */
export function spotlight(pen: Pen, box: Rect, stage: Size): void {
  pen.fillStyle = "rgba(11, 13, 20, 0.3)";
  pen.beginPath();
  pen.rect(0, 0, stage.width, stage.height);
  pen.roundRect(...extent(box), 8);
  pen.fill("evenodd");
}

export function handles(pen: Pen, box: Rect): void {
  const middleX = box.x2 - box.x1 > 40 ? [(box.x1 + box.x2) / 2] : [];
  const middleY = box.y2 - box.y1 > 40 ? [(box.y1 + box.y2) / 2] : [];
  const points = [
    ...[box.x1, ...middleX, box.x2].flatMap((x) => [[x, box.y1] as const, [x, box.y2] as const]),
    ...middleY.flatMap((y) => [[box.x1, y] as const, [box.x2, y] as const]),
  ];
  for (const [x, y] of points) {
    pen.fillStyle = INK;
    pen.fillRect(Math.round(x) - 4, Math.round(y) - 4, 8, 8);
    pen.fillStyle = "#fff";
    pen.fillRect(Math.round(x) - 3, Math.round(y) - 3, 6, 6);
  }
}

const widths = new Map<string, number>();

/** Text is measured once; call this when the font has changed. */
export const forgetTextWidths = () => widths.clear();

function partWidth(pen: Pen, { text }: TagPart): number {
  const width = widths.get(text) ?? Math.ceil(pen.measureText(text).width) + 10;
  widths.set(text, width);
  return width;
}

export function tagWidth(pen: Pen, parts: readonly TagPart[]): number {
  return parts.reduce((sum, part) => sum + partWidth(pen, part), 0);
}

/** Above the box, and within the stage. */
export function tagPlace(
  pen: Pen,
  parts: readonly TagPart[],
  box: Rect,
  stage: Size,
  gap: number,
): Rect {
  const width = tagWidth(pen, parts);
  const x = Math.max(0, Math.min(box.x1 - gap, stage.width - width));
  const y = Math.max(0, box.y1 - gap - TAG_HEIGHT);
  return rect(x, y, x + width, y + TAG_HEIGHT);
}

export function tag(pen: Pen, parts: readonly TagPart[], left: number, top: number): void {
  let x = Math.round(left);
  const y = Math.round(top);
  parts.forEach((part, index) => {
    const width = partWidth(pen, part);
    const [first, last] = [index === 0 ? 3 : 0, index === parts.length - 1 ? 3 : 0];
    pen.fillStyle = part.color;
    pen.beginPath();
    pen.roundRect(x, y, width, TAG_HEIGHT, [first, last, last, first]);
    pen.fill();
    pen.fillStyle = isLightColor(part.color) ? INK : "#fff";
    pen.fillText(part.text, x + 5, y + 12.5);
    x += width;
  });
}
