import { MathUtils, type Vector2 } from "three";
import { createStore } from "zustand/vanilla";

import {
  screenPoint,
  screenRect,
  wholeRect,
  zoom,
  type Size,
  type Viewport,
} from "../image/viewport";
import type { Cuboid, Rect } from "../model/shape";
import type { Picture } from "../session/Pictures";
import { cloudOf, type Cloud } from "./Cloud";
import { cameraLens, type Camera, type Lens } from "./lens";
import * as orbits from "./orbit";
import { aroundTheVehicle, bestCamera, keptOnPhoto, limitedScale, photoView, sees } from "./photos";
import { SIDES, sideLens, type Side } from "./sideViews";

/** "photo" is the camera in front, and a number is that camera's thumbnail. */
export type Role = "scene" | "photo" | Side | number;

export const isSide = (role: Role | undefined): role is Side => String(role) in SIDES;

export interface ViewsState {
  readonly picture: Picture | null;
  readonly cloud: Cloud | null;
  /** The number of the camera in front. */
  readonly front: number;
  /** That camera has changed places with the scene. */
  readonly enlarged: boolean;
  readonly orbit: orbits.Orbit;
  /** Null until the person pans or zooms the photo, which otherwise follows the selection. */
  readonly photoViewport: Viewport | null;
  readonly sideZooms: Readonly<Record<Side, number>>;
}

const UNZOOMED = { top: 1, side: 1, front: 1 };

/** What each view looks at, and from where. */
export class Views {
  readonly state = createStore<ViewsState>(() => ({
    picture: null,
    cloud: null,
    front: 0,
    enlarged: false,
    orbit: orbits.FROM_BEHIND,
    photoViewport: null,
    sideZooms: UNZOOMED,
  }));

  /** `focus` gives the one selected box. */
  constructor(private readonly focus: () => Cuboid | null) {}

  private get cameras(): readonly Camera[] {
    return this.state.getState().picture?.frame.cameras ?? [];
  }

  show(picture: Picture, keepView: boolean): void {
    const { front, enlarged, photoViewport } = this.state.getState();
    const count = picture.frame.cameras.length;
    this.state.setState({
      picture,
      cloud: picture.scan && cloudOf(picture.scan),
      front: front < count ? front : 0,
      enlarged: enlarged && count > 0,
      photoViewport: keepView ? photoViewport : null,
    });
  }

  /** The number of the camera that a view shows. */
  cameraOf(role: Role): number | null {
    return role === "photo" ? this.state.getState().front : typeof role === "number" ? role : null;
  }

  /** Where the photo lies in a camera's view. */
  photoBounds(role: Role, size: Size): Rect | null {
    const [camera, viewport] = [this.cameras[this.cameraOf(role) ?? -1], this.viewport(role, size)];
    return camera && viewport ? screenRect(viewport, wholeRect(camera)) : null;
  }

  private viewport(role: Role, size: Size): Viewport | null {
    const { photoViewport } = this.state.getState();
    const camera = this.cameras[this.cameraOf(role) ?? -1];
    if (!camera) return null;
    if (role !== "photo") return photoView(camera, null, size);
    if (photoViewport) return keptOnPhoto(photoViewport, camera, size);
    return photoView(camera, this.focus(), size);
  }

  /** Null while the view has nothing to show. */
  lens(role: Role, size: Size): Lens | null {
    const { picture, orbit, sideZooms } = this.state.getState();
    if (!picture || !size.width || !size.height) return null;
    if (role === "scene") return orbits.orbitLens(orbit, size);
    if (isSide(role)) {
      const box = this.focus();
      return box && sideLens(role, box, sideZooms[role], size);
    }
    const [camera, viewport] = [this.cameras[this.cameraOf(role)!], this.viewport(role, size)];
    return camera && viewport ? cameraLens(camera, viewport, size) : null;
  }

  look(change: (orbit: orbits.Orbit) => orbits.Orbit): void {
    this.state.setState(({ orbit }) => ({ orbit: change(orbit) }));
  }

  /** From straight above, or back to looking ahead. */
  toggleFromAbove(): void {
    const { FROM_ABOVE, FROM_BEHIND } = orbits;
    this.look((orbit) => ({
      ...orbit,
      pitch: orbit.pitch === FROM_ABOVE ? FROM_BEHIND.pitch : FROM_ABOVE,
    }));
  }

  /** A drag with the main button. */
  steer(role: Role, by: Vector2, size: Size): void {
    if (role === "scene") this.look((orbit) => orbits.circled(orbit, by));
    else this.pan(role, by, size);
  }

  pan(role: Role, by: Vector2, size: Size): void {
    if (role === "scene") return this.look((orbit) => orbits.panned(orbit, by, size));
    const view = role === "photo" && this.viewport(role, size);
    if (!view) return;
    this.state.setState({ photoViewport: { ...view, x: view.x + by.x, y: view.y + by.y } });
  }

  zoom(role: Role, factor: number, at: Vector2 | null, size: Size): void {
    const { sideZooms, front } = this.state.getState();
    if (role === "scene") return this.look((orbit) => orbits.zoomed(orbit, factor, at, size));
    if (isSide(role)) {
      const zoomed = MathUtils.clamp(sideZooms[role] * factor, 0.15, 1.6);
      return this.state.setState({ sideZooms: { ...sideZooms, [role]: zoomed } });
    }
    const view = role === "photo" && this.viewport(role, size);
    if (!view) return;
    const scale = limitedScale(view.scale * factor, this.cameras[front]!, size);
    const anchor = screenPoint(at?.x ?? size.width / 2, at?.y ?? size.height / 2);
    this.state.setState({ photoViewport: zoom(view, anchor, scale / view.scale, 0) });
  }

  /** Keeps the photo where it is, whatever is selected. */
  holdPhoto(size: Size): void {
    this.state.setState({ photoViewport: this.viewport("photo", size) });
  }

  resetZooms(): void {
    this.state.setState({ photoViewport: null, sideZooms: UNZOOMED });
  }

  bringForward(front: number): void {
    this.state.setState({ front, photoViewport: null });
  }

  nextCamera(): void {
    const order = aroundTheVehicle(this.cameras);
    const next = order[(order.indexOf(this.state.getState().front) + 1) % order.length];
    if (next !== undefined) this.bringForward(next);
  }

  toggleEnlarged(): void {
    const enlarged = !this.state.getState().enlarged && this.cameras.length > 0;
    this.state.setState({ enlarged, photoViewport: null });
  }

  /** Brings forward the camera that sees the selection best. */
  faceSelection(): void {
    const box = this.focus();
    if (box) this.bringForward(bestCamera(this.cameras, box) ?? this.state.getState().front);
    else this.state.setState({ photoViewport: null });
  }

  /** The same, but only once the selection has left the camera in front. */
  keepSelectionInSight(): void {
    const [box, camera] = [this.focus(), this.cameras[this.state.getState().front]];
    const best = box && camera && !sees(camera, box) ? bestCamera(this.cameras, box) : null;
    if (best !== null) this.bringForward(best);
  }
}
