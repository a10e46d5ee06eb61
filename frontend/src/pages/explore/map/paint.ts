/**
 * Crowds are written straight into a pixel buffer, which needs no GPU and takes a few milliseconds
 * for 200,000 points. A view with few points gets smooth discs from the canvas.
 */
import { onScreen, type Position, type View } from "./geometry";
import type { Points } from "./points";

export interface Colouring {
  /** For each point, an index into `palette`. Those with 0 lie behind the others. */
  values: Uint16Array;
  /** As #rrggbb. */
  palette: string[];
}

export interface Scene {
  points: Points;
  colouring: Colouring;
  /** While some points are highlighted, the others fade. */
  highlighted: number[] | null;
  photos: Map<number, HTMLImageElement>;
}

export const PHOTO_SIDE = 52;
const BACKGROUND = "#0b0d14";
const FADED = "#2b3145";
const LIT = "#bcc2d2";
const ACCENT = "#a9a2ff";
const MOST_DISCS = 4000;

/** Pixels are little-endian RGBA. */
function pixelOf(colour: string): number {
  const rgb = parseInt(colour.slice(1, 7), 16);
  return (0xff000000 | ((rgb & 0xff) << 16) | (rgb & 0xff00) | (rgb >> 16)) >>> 0;
}

export class Painter {
  private readonly context: CanvasRenderingContext2D;
  private image = new ImageData(1, 1);
  private inView = new Uint32Array();

  constructor(private readonly canvas: HTMLCanvasElement) {
    this.context = canvas.getContext("2d", { alpha: false })!;
  }

  paint(scene: Scene, view: View, lasso: Position[] | null, isMoving: boolean) {
    const { canvas, context } = this;
    const visible = this.visible(scene, view);
    // A crowd in motion does without a dense screen's detail, which quarters the pixels.
    const ratio = Math.min(devicePixelRatio, isMoving && visible.length > MOST_DISCS ? 1 : 2);
    const [width, height] = [Math.ceil(view.width * ratio), Math.ceil(view.height * ratio)];
    if (this.image.width !== width || this.image.height !== height) {
      Object.assign(canvas, { width, height });
      this.image = new ImageData(width, height);
    }
    context.setTransform(ratio, 0, 0, ratio, 0, 0);
    const radiusFor = (count: number) =>
      Math.min(Math.max(0.2 * Math.sqrt((view.width * view.height) / count), 0.9), 5);
    const { highlighted, colouring } = scene;
    const faded = { ...colouring, palette: colouring.palette.map(() => FADED) };
    const lit = { ...colouring, palette: [LIT, ...colouring.palette.slice(1)] };
    const layers = [
      {
        chosen: visible,
        colours: highlighted ? faded : colouring,
        radius: radiusFor(visible.length),
      },
      {
        chosen: highlighted ?? [],
        colours: lit,
        radius: radiusFor(highlighted?.length ?? 1),
      },
    ];
    const crowds = layers.filter(({ chosen }) => chosen.length > MOST_DISCS);
    if (crowds.length && visible.length > MOST_DISCS) {
      new Uint32Array(this.image.data.buffer).fill(pixelOf(BACKGROUND));
      for (const { chosen, colours, radius } of crowds) {
        this.squares(scene.points, chosen, colours, view, Math.round(2 * radius * ratio), ratio);
      }
      context.putImageData(this.image, 0, 0);
    } else {
      crowds.length = 0;
      context.fillStyle = BACKGROUND;
      context.fillRect(0, 0, view.width, view.height);
    }
    for (const layer of layers) {
      if (!crowds.includes(layer)) {
        this.discs(scene.points, layer.chosen, layer.colours, view, layer.radius);
      }
    }
    this.photos(scene, view);
    if (lasso) this.lasso(lasso);
  }

  /** The points in view, in the order to draw them. */
  private visible({ points, colouring: { values } }: Scene, view: View): Uint32Array {
    if (this.inView.length < points.length) this.inView = new Uint32Array(points.length);
    const { x, y, length } = points;
    const [x1, x2] = [-view.left / view.scale, (view.width - view.left) / view.scale];
    const [y1, y2] = [-view.top / view.scale, (view.height - view.top) / view.scale];
    const { inView } = this;
    let [behind, front] = [0, length];
    for (let point = 0; point < length; point++) {
      if (x[point]! < x1 || x[point]! > x2 || y[point]! < y1 || y[point]! > y2) continue;
      if (values[point]) inView[--front] = point;
      else inView[behind++] = point;
    }
    return inView.copyWithin(behind, front, length).subarray(0, behind + length - front);
  }

  private squares(
    { x, y }: Points,
    chosen: ArrayLike<number>,
    { values, palette }: Colouring,
    view: View,
    side: number,
    ratio: number,
  ) {
    const { width, height, data } = this.image;
    const pixels = new Uint32Array(data.buffer);
    // Each point covers three quarters of what is behind it, so that dense places glow.
    const quarter = (pixel: number) => (pixel >>> 2) & 0x3f3f3f;
    const inks = Uint32Array.from(palette, (colour) => 0xff000000 + 3 * quarter(pixelOf(colour)));
    const scale = view.scale * ratio;
    const [left, top] = [view.left * ratio - side / 2, view.top * ratio - side / 2];
    for (let index = 0; index < chosen.length; index++) {
      const point = chosen[index]!;
      const column = Math.round(x[point]! * scale + left);
      const row = Math.round(y[point]! * scale + top);
      if (column < 0 || row < 0 || column + side > width || row + side > height) continue;
      const ink = inks[values[point]!]!;
      for (let down = 0; down < side; down++) {
        const trim = side > 3 && (down === 0 || down === side - 1) ? 1 : 0;
        const start = (row + down) * width + column;
        for (let at = start + trim; at < start + side - trim; at++) {
          pixels[at] = ink + quarter(pixels[at]!);
        }
      }
    }
  }

  private discs(
    points: Points,
    chosen: Iterable<number>,
    { values, palette }: Colouring,
    view: View,
    radius: number,
  ) {
    const { context } = this;
    let current = -1;
    for (const point of chosen) {
      const [x, y] = onScreen(points, view, point);
      if (x < 0 || y < 0 || x > view.width || y > view.height) continue;
      if (values[point] !== current) context.fillStyle = palette[(current = values[point]!)]!;
      context.beginPath();
      context.arc(x, y, radius, 0, 2 * Math.PI);
      context.fill();
    }
  }

  private photos({ points, photos, colouring }: Scene, view: View) {
    const { context } = this;
    context.lineWidth = 2;
    for (const [point, photo] of photos) {
      const side = Math.min(photo.naturalWidth, photo.naturalHeight);
      if (!side) continue;
      const [x, y] = onScreen(points, view, point);
      const square = [x - PHOTO_SIDE / 2, y - PHOTO_SIDE / 2, PHOTO_SIDE, PHOTO_SIDE] as const;
      const [cropX, cropY] = [(photo.naturalWidth - side) / 2, (photo.naturalHeight - side) / 2];
      context.drawImage(photo, cropX, cropY, side, side, ...square);
      context.strokeStyle = colouring.palette[colouring.values[point]!]!;
      context.beginPath();
      context.roundRect(...square, 3);
      context.stroke();
    }
  }

  private lasso(outline: Position[]) {
    const { context } = this;
    context.beginPath();
    for (const [x, y] of outline) context.lineTo(x, y);
    context.closePath();
    Object.assign(context, { fillStyle: `${ACCENT}22`, strokeStyle: ACCENT, lineWidth: 1.5 });
    context.fill("evenodd");
    context.stroke();
  }
}
