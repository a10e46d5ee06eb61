/** The lines and faces that boxes are drawn from, through any lens. */

import { Vector3, type Vector2 } from "three";

import { SHADE, type Pen } from "../image/paint";
import type { Cuboid } from "../model/shape";
import { AXES, boxFromScan, halvesOf, placeIn } from "./cuboids";
import { eyeOf, lineOf, type Lens, type Outline } from "./lens";

export const GUIDE = "#8f86ff";

type Line = readonly Vector2[];

export interface Stroke {
  readonly color: string;
  readonly width: number;
  readonly dash?: number[];
  readonly opacity?: number;
  /** A dark line beneath, so that it shows on a light photo. */
  readonly shaded?: boolean;
}

function trace(pen: Pen, lines: readonly Line[]): void {
  pen.beginPath();
  for (const line of lines)
    line.forEach(({ x, y }, i) => (i ? pen.lineTo(x, y) : pen.moveTo(x, y)));
}

export function stroke(pen: Pen, lines: readonly Line[], style: Stroke): void {
  const { color, width, dash = [], opacity = 1, shaded } = style;
  trace(pen, lines);
  pen.globalAlpha = opacity;
  pen.setLineDash(dash);
  if (shaded) {
    Object.assign(pen, { strokeStyle: SHADE, lineWidth: width + 2 });
    pen.stroke();
  }
  Object.assign(pen, { strokeStyle: color, lineWidth: width });
  pen.stroke();
  pen.globalAlpha = 1;
}

export function fill(pen: Pen, corners: Line, color: string, opacity: number): void {
  trace(pen, [corners]);
  Object.assign(pen, { fillStyle: color, globalAlpha: opacity });
  pen.fill();
  pen.globalAlpha = 1;
}

export function dot(pen: Pen, { x, y }: Vector2, radius: number, color: string): void {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fillStyle = color;
  pen.fill();
}

/** The lines from each place to the next. */
export const path = (lens: Lens, places: readonly Vector3[]): Line[] =>
  places.slice(1).map((place, i) => lineOf(lens, places[i]!, place));

/** Edges at the back are fainter, which tells the eye how the box stands. */
export function wireframe(
  pen: Pen,
  lens: Lens,
  box: Cuboid,
  outline: Outline,
  style: Stroke,
): void {
  const linesOf = (edges: Outline["edges"]) => edges.map(({ pixels }) => pixels);
  if (lens.flat) return stroke(pen, linesOf(withoutTwins(outline)), style);
  const eye = eyeOf(lens).applyMatrix4(boxFromScan(box)).divide(halvesOf(box));
  const inFront = outline.edges.filter(({ middle }) => AXES.some((a) => middle[a] * eye[a] > 1));
  const behind = outline.edges.filter((edge) => !inFront.includes(edge));
  const faint = { ...style, width: 1, shaded: false, opacity: 0.5 * (style.opacity ?? 1) };
  stroke(pen, linesOf(behind), faint);
  stroke(pen, linesOf(inFront), style);
}

/** Without perspective, edges hide behind each other, and would fill each other's dashes. */
function withoutTwins({ edges }: Outline): Outline["edges"] {
  const ends = edges.map(({ pixels }) =>
    pixels.map(({ x, y }) => [x.toFixed(1), y.toFixed(1)]).join(),
  );
  return edges.filter((_, i) => ends.indexOf(ends[i]!) === i);
}

/** Tints the face that the object moves towards. */
export function frontFace(pen: Pen, lens: Lens, box: Cuboid, color: string, opacity: number): void {
  const ring = [1, 1, -1, -1, 1].map((y, i) => placeIn(box, 1, y, i === 1 || i === 2 ? -1 : 1));
  const sides = path(lens, ring);
  if (sides.every((side) => side.length)) fill(pen, sides.flat(), color, opacity);
}

/** An arrowhead that points ahead, on the roof (1) or the floor (-1). */
export function arrowhead(lens: Lens, box: Cuboid, level: number): Line[] {
  const base = 1 - Math.min(0.8 * box.width, 0.7 * box.length) / box.length;
  const corners = [new Vector3(base, 0.6), new Vector3(1, 0), new Vector3(base, -0.6)];
  const places = corners.map(({ x, y }) => placeIn(box, x, y, level));
  return path(lens, places);
}
