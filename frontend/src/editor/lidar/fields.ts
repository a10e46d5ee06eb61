/** A cuboid's numbers, as they are shown and typed. */

import { MathUtils } from "three";

import type { Cuboid } from "../model/shape";
import { MIN_SIDE, turned, wrapped } from "./cuboids";

export type FieldName = Exclude<keyof Cuboid, "kind">;

/** The server's limit. */
const MAX_COORDINATE = 10_000_000;

const isSize = (name: FieldName) => ["length", "width", "height"].includes(name);

export function fieldText(box: Cuboid, name: FieldName): string {
  if (name === "yaw") return MathUtils.radToDeg(wrapped(box.yaw)).toFixed(1);
  return box[name].toFixed(Math.min(box.length, box.width, box.height) < 0.1 ? 3 : 2);
}

/** The box with the typed value, or why that cannot be. A decimal comma and a unit are fine. */
export function withField(box: Cuboid, name: FieldName, text: string): Cuboid | string {
  const digits = text
    .trim()
    .replace(/\s*[m°]$/, "")
    .replace(",", ".")
    .replace("−", "-");
  const value = digits ? Number(digits) : NaN;
  if (Number.isNaN(value)) return `“${text}” is not a number.`;
  if (Math.abs(value) > MAX_COORDINATE) return `${text} is too large.`;
  if (isSize(name) && value < MIN_SIDE) return `The ${name} must be at least ${MIN_SIDE} m.`;
  if (name === "yaw") return turned({ ...box, yaw: 0 }, MathUtils.degToRad(value));
  return { ...box, [name]: value };
}
