import {
  BufferAttribute,
  BufferGeometry,
  Camera,
  Color,
  LinearSRGBColorSpace,
  Matrix3,
  Matrix4,
  Points,
  ShaderMaterial,
  Vector2,
  Vector3,
  WebGLRenderer,
} from "three";

import type { Pen } from "../image/paint";
import type { Cuboid } from "../model/shape";
import type { Cloud, Run } from "./Cloud";
import { halvesOf, scanFromBox } from "./cuboids";
import type { Lens } from "./lens";
import { GROUND_STEPS } from "./scan";
import { COLOURINGS, FRAGMENT_SHADER, VERTEX_SHADER } from "./shaders";

/** Some of the points, drawn in one way. Later passes cover earlier ones. */
export interface Pass {
  readonly runs: readonly Run[];
  /** In CSS pixels. */
  readonly size: number;
  /** Points grow a little as the eye nears them, and they drift apart. */
  readonly grows?: boolean;
  readonly hideGround: boolean;
  /** Below 1 it dims the points. */
  readonly strength?: number;
  /** With a box, only the points inside it are drawn. */
  readonly look: "height" | "intensity" | "distance" | { box: Cuboid; color: string };
}

/** Stands for no limit in 32 bits. */
const ENDLESS = 1e30;
const CLOSE_PIXELS_PER_METRE = 25;

/**
 * Draws points for all views with one WebGL context. The scan is uploaded once, and stays until
 * another takes its place: views, colours and boxes are only uniforms and ranges of its index.
 */
export class PointPainter {
  private readonly uniforms = {
    eyeFromPoint: { value: new Matrix4() },
    screenFromEye: { value: new Matrix3() },
    perspective: { value: true },
    depths: { value: new Vector2() },
    radial: { value: new Vector3() },
    tangential: { value: new Vector2() },
    fold: { value: ENDLESS },
    colouring: { value: 0 },
    levels: { value: new Vector2() },
    groundSteps: { value: 0 },
    hideGround: { value: false },
    size: { value: 1 },
    growth: { value: 0 },
    strength: { value: 1 },
    cubeFromPoint: { value: new Matrix4() },
    tint: { value: new Color() },
  };
  private readonly material = new ShaderMaterial({
    uniforms: this.uniforms,
    vertexShader: VERTEX_SHADER,
    fragmentShader: FRAGMENT_SHADER,
  });
  private readonly points = new Points(new BufferGeometry(), [this.material]);
  /** The shader projects by itself. */
  private readonly unusedCamera = new Camera();
  private cloud: Cloud | null = null;

  /** Null if the browser has no WebGL 2. `onRestored` follows a loss of the graphics card. */
  static create(onRestored: () => void): PointPainter | null {
    const canvas = document.createElement("canvas");
    const context = canvas.getContext("webgl2", { antialias: false });
    if (!context) return null;
    const painter = new PointPainter(new WebGLRenderer({ canvas, context }));
    canvas.addEventListener("webglcontextrestored", onRestored);
    return painter;
  }

  private constructor(private readonly renderer: WebGLRenderer) {
    renderer.autoClear = false;
    renderer.sortObjects = false;
    this.points.frustumCulled = false;
  }

  destroy(): void {
    this.load(null);
    this.material.dispose();
    this.renderer.dispose();
    // A browser allows only a few contexts, and is slow to collect those that are merely dropped.
    this.renderer.forceContextLoss();
  }

  load(cloud: Cloud | null): void {
    if (cloud === this.cloud) return;
    this.cloud = cloud;
    this.points.geometry.dispose();
    const geometry = (this.points.geometry = new BufferGeometry());
    if (!cloud) return;
    const { positions, heights, intensities } = cloud.scan;
    const height = new BufferAttribute(heights, 1);
    geometry.setIndex(new BufferAttribute(cloud.order, 1));
    geometry.setAttribute("position", new BufferAttribute(positions, 3));
    geometry.setAttribute("height", height);
    geometry.setAttribute("intensity", intensities ? new BufferAttribute(intensities, 1) : height);
    const { low, high, hasGround } = cloud.survey;
    this.uniforms.levels.value.set(low.z, high.z + 1e-6).subScalar(cloud.origin.z);
    this.uniforms.groundSteps.value = hasGround ? GROUND_STEPS : -1;
  }

  /** Draws over what the pen's canvas holds, which the lens fills. */
  paint(pen: Pen, lens: Lens, passes: readonly Pass[]): void {
    const { cloud, renderer } = this;
    if (!cloud || !passes.length) return;
    const { width, height } = pen.canvas;
    const own = renderer.domElement;
    if (own.width < width || own.height < height) {
      renderer.setSize(Math.max(own.width, width), Math.max(own.height, height), false);
    }
    renderer.setViewport(0, own.height - height, width, height);
    renderer.setClearColor(0, 0);
    renderer.clear();
    this.aim(cloud, lens);
    for (const pass of passes) this.draw(cloud, lens, pass, width / lens.width);
    pen.drawImage(own, 0, 0, width, height, 0, 0, lens.width, lens.height);
  }

  private aim({ origin }: Cloud, lens: Lens): void {
    const { uniforms } = this;
    // The large numbers of far-off coordinates cancel here, in 64 bits.
    uniforms.eyeFromPoint.value.makeTranslation(origin).premultiply(lens.eyeFromScan);
    uniforms.screenFromEye.value
      .set(2 / lens.width, 0, -1, 0, -2 / lens.height, 1, 0, 0, 1)
      .multiply(lens.pixelsFromEye);
    uniforms.perspective.value = !lens.flat;
    uniforms.depths.value.set(lens.near, Math.min(lens.far, ENDLESS));
    const [k1 = 0, k2 = 0, p1 = 0, p2 = 0, k3 = 0] = lens.distortion?.terms ?? [];
    uniforms.radial.value.set(k1, k2, k3);
    uniforms.tangential.value.set(p1, p2);
    uniforms.fold.value = lens.distortion?.fold ?? ENDLESS;
  }

  private draw(cloud: Cloud, lens: Lens, pass: Pass, pixelRatio: number): void {
    const { uniforms, points } = this;
    const { runs, look, size, grows, hideGround, strength = 1 } = pass;
    if (!runs.length) return;
    uniforms.size.value = size * pixelRatio;
    uniforms.growth.value = grows ? lens.pixelsFromEye.elements[0] / CLOSE_PIXELS_PER_METRE : 0;
    uniforms.hideGround.value = hideGround;
    uniforms.strength.value = strength;
    uniforms.colouring.value = COLOURINGS[colouringOf(cloud, look)];
    this.material.depthTest = typeof look === "string";
    if (typeof look !== "string") {
      const cubeFromScan = scanFromBox(look.box).scale(halvesOf(look.box)).invert();
      uniforms.cubeFromPoint.value.makeTranslation(cloud.origin).premultiply(cubeFromScan);
      // Taken as it is written, since the shader converts no colours.
      uniforms.tint.value.setStyle(look.color, LinearSRGBColorSpace);
    }
    points.geometry.groups = runs.map((run) => ({ ...run, materialIndex: 0 }));
    this.renderer.render(points, this.unusedCamera);
  }
}

function colouringOf({ scan, survey }: Cloud, look: Pass["look"]): keyof typeof COLOURINGS {
  if (typeof look !== "string") return "tint";
  if (look === "distance" || (look === "intensity" && scan.intensities)) return look;
  return survey.hasGround ? "height" : "level";
}
