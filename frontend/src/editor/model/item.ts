import { sameShape, type Shape } from "./shape";

export type AttributeValue = boolean | string | number;

/** One labelled object or ignore region. An edit replaces it; nothing changes it in place. */
export interface Item {
  readonly id: string;
  /** Null only for an ignore region. */
  readonly classId: number | null;
  readonly shape: Shape;
  readonly ignore: boolean;
  readonly attributes: Readonly<Record<string, AttributeValue>>;
  /** The person looked at it and found it right. */
  readonly confirmed: boolean;
  /** Its number throughout a scene. A new object has none until its frame is submitted. */
  readonly track?: number | null;
  /** Interpolation goes through this box. */
  readonly keyframe?: boolean;
  /** Nobody has placed or submitted this box: it comes from other frames. */
  readonly origin?: "carried" | "interpolated";
  /** Only on an object that is shown to make a point, and cannot be edited. */
  readonly mark?: Mark;
}

export interface Mark {
  /** For its tag. */
  readonly text?: string;
  readonly long?: string;
  /** In place of its class's. */
  readonly color: string;
  /** Drawn dotted, as something that is not among the labels. */
  readonly faint?: boolean;
}

/** Why an object needs a look. */
export interface Reason {
  readonly short: string;
  readonly long: string;
}

export interface Source {
  readonly detectorId: number;
  readonly classId: number | null;
  readonly score: number;
  readonly shape: Shape;
}

export interface Alternative {
  readonly classId: number;
  readonly probability: number;
}

/** What the server makes of a box that the person drew. */
export interface Suggestion {
  /** Likeliest first. */
  readonly classes: readonly Alternative[];
  /** An answer is still awaited. */
  readonly pending: boolean;
  /** The person has settled the class, so no answer may change it. */
  readonly decided: boolean;
  /** The class that an answer gave the box. */
  readonly given?: number;
}

/** What the server knows about an object that it proposed. */
export interface Evidence {
  readonly proposed: Item;
  readonly flags: readonly string[];
  readonly confidence: number | null;
  readonly alternatives: readonly Alternative[];
  readonly sources: readonly Source[];
}

export interface Attribute {
  readonly name: string;
  readonly kind: "boolean" | "choice" | "text";
  readonly options?: readonly string[];
}

export interface LabelClass {
  readonly id: number;
  readonly name: string;
  readonly color: string;
  readonly archived: boolean;
  readonly attributes: readonly Attribute[];
}

export function sameItem(a: Item, b: Item): boolean {
  const names = Object.keys({ ...a.attributes, ...b.attributes });
  return (
    a.id === b.id &&
    a.classId === b.classId &&
    a.ignore === b.ignore &&
    a.confirmed === b.confirmed &&
    (a.track ?? null) === (b.track ?? null) &&
    !a.keyframe === !b.keyframe &&
    sameShape(a.shape, b.shape) &&
    names.every((name) => a.attributes[name] === b.attributes[name])
  );
}

/** Whether two versions of a frame hold the same objects, in any order. */
export function sameItems(a: readonly Item[], b: readonly Item[]): boolean {
  const others = new Map(b.map((item) => [item.id, item]));
  return (
    a.length === b.length &&
    a.every((item) => {
      const other = others.get(item.id);
      return other !== undefined && sameItem(item, other);
    })
  );
}
