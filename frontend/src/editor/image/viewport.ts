import { rect, type Rect } from "../model/shape";

interface Point<Space> {
  readonly space: Space;
  readonly x: number;
  readonly y: number;
}

/** CSS pixels from the stage's top left corner. */
export type ScreenPoint = Point<"screen">;
export type ImagePoint = Point<"image">;

export interface Size {
  readonly width: number;
  readonly height: number;
}

/** screen = image × scale + (x, y) */
export interface Viewport {
  readonly scale: number;
  readonly x: number;
  readonly y: number;
}

const MAX_SCALE = 48;
const MARGIN = 20;
/** Boxes that are smaller on screen are too small to judge. */
const LEGIBLE_SIZE = 56;
const REVEALED_SIZE = 150;
/** Closer than this a photo is a blur, and the surroundings that explain an object are gone. */
const MAX_REVEAL_SCALE = 5;

export const screenPoint = (x: number, y: number): ScreenPoint => ({ space: "screen", x, y });

export function imageFromScreen(view: Viewport, { x, y }: ScreenPoint): ImagePoint {
  return { space: "image", x: (x - view.x) / view.scale, y: (y - view.y) / view.scale };
}

export function screenRect({ scale, x, y }: Viewport, box: Rect): Rect {
  return rect(box.x1 * scale + x, box.y1 * scale + y, box.x2 * scale + x, box.y2 * scale + y);
}

export const wholeRect = ({ width, height }: Size): Rect => rect(0, 0, width, height);

function centredOn(box: Rect, scale: number, stage: Size): Viewport {
  const x = (stage.width - (box.x1 + box.x2) * scale) / 2;
  const y = (stage.height - (box.y1 + box.y2) * scale) / 2;
  return { scale, x, y };
}

/** Shows the box as large as it fits in `share` of the stage. */
export function fit(box: Rect, stage: Size, share = 1): Viewport {
  const across = Math.max(stage.width - 2 * MARGIN, 1) / (box.x2 - box.x1);
  const down = Math.max(stage.height - 2 * MARGIN, 1) / (box.y2 - box.y1);
  return centredOn(box, Math.min(across * share, down * share, MAX_SCALE), stage);
}

/** Zooms while the image stays still under `anchor`. */
export function zoom(view: Viewport, anchor: ScreenPoint, factor: number, least: number): Viewport {
  const scale = Math.min(Math.max(view.scale * factor, least), MAX_SCALE);
  const { x, y } = imageFromScreen(view, anchor);
  return { scale, x: anchor.x - x * scale, y: anchor.y - y * scale };
}

/** The view unchanged if the box can be judged in it, otherwise one in which it can. */
export function reveal(view: Viewport, box: Rect, stage: Size, image: Size): Viewport {
  const longest = Math.max(box.x2 - box.x1, box.y2 - box.y1);
  const serves = (option: Viewport) => {
    const inImage = rect(
      Math.max(box.x1, 0),
      Math.max(box.y1, 0),
      Math.min(box.x2, image.width),
      Math.min(box.y2, image.height),
    );
    const { x1, y1, x2, y2 } = screenRect(option, inImage);
    const inView = x1 >= 0 && y1 >= 0 && x2 <= stage.width && y2 <= stage.height;
    return inView && option.scale >= Math.min(LEGIBLE_SIZE / longest, MAX_REVEAL_SCALE);
  };
  const closer = centredOn(box, Math.min(REVEALED_SIZE / longest, MAX_REVEAL_SCALE), stage);
  return [view, fit(wholeRect(image), stage)].find(serves) ?? closer;
}

export function wheelFactor(event: WheelEvent): number {
  const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 32);
  // A pinch on a touchpad arrives as small wheel steps with Ctrl held.
  const steps = Math.max(-120, Math.min(120, pixels * (event.ctrlKey ? 5 : 1)));
  return Math.exp(-steps * 0.002);
}
