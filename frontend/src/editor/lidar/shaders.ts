/** One program draws the points of every view. It projects as `pixelFromEye` in lens.ts does. */

import { GROUND_STEPS, HEIGHT_STEP } from "./scan";

export const COLOURINGS = { height: 0, level: 1, intensity: 2, distance: 3, tint: 4 };

export const VERTEX_SHADER = /* glsl */ `
attribute float intensity;
attribute float height;

uniform mat4 eyeFromPoint;
uniform mat3 screenFromEye;
uniform bool perspective;
uniform vec2 depths;
uniform vec3 radial;
uniform vec2 tangential;
uniform float fold;
uniform int colouring;
uniform vec2 levels;
uniform float groundSteps;
uniform bool hideGround;
uniform float size;
uniform float growth;
uniform float strength;
uniform mat4 cubeFromPoint;
uniform vec3 tint;

varying vec3 colour;
varying float width;

vec3 ramp(float share, vec3 a, vec3 b, vec3 c, vec3 d) {
  float t = 3.0 * share;
  vec3 low = mix(a, b, clamp(t, 0.0, 1.0));
  return mix(mix(low, c, clamp(t - 1.0, 0.0, 1.0)), d, clamp(t - 2.0, 0.0, 1.0));
}

// Paler than the classes' colours, which the points inside a box take.
vec3 byHeight(float share) {
  return ramp(share, vec3(.62, .54, .72), vec3(.84, .68, .70), vec3(.80, .79, .70), vec3(.45, .60, .54));
}

vec3 colourOf(vec3 eye, bool ground) {
  switch (colouring) {
    case ${COLOURINGS.height}:
      if (ground) return vec3(.25, .29, .39);
      return byHeight((height - ${GROUND_STEPS}.0) * ${HEIGHT_STEP} / 3.0);
    case ${COLOURINGS.level}:
      return byHeight((position.z - levels.x) / (levels.y - levels.x));
    case ${COLOURINGS.intensity}:
      return ramp(intensity / 255.0, vec3(.20, .22, .38), vec3(.33, .42, .62), vec3(.72, .76, .80), vec3(1., .95, .62));
    case ${COLOURINGS.distance}:
      return ramp(log(length(eye) / 4.0) / 2.6, vec3(1., .2, .2), vec3(1., .9, .1), vec3(.1, 1., .6), vec3(.3, .4, 1.));
  }
  return tint;
}

void main() {
  vec3 eye = (eyeFromPoint * vec4(position, 1.0)).xyz;
  vec2 p = perspective ? eye.xy / eye.z : eye.xy;
  float r2 = dot(p, p);
  bool ground = height <= groundSteps;
  vec3 inCube = abs((cubeFromPoint * vec4(position, 1.0)).xyz);
  bool outside = colouring == ${COLOURINGS.tint} && max(inCube.x, max(inCube.y, inCube.z)) > 1.0;
  gl_PointSize = width = size * (growth > 0.0 ? clamp(growth / eye.z, 1.0, 1.6) : 1.0);
  if (eye.z < depths.x || eye.z > depths.y || r2 > fold || outside || (ground && hideGround)) {
    gl_Position = vec4(2.0, 2.0, 2.0, 1.0);
    return;
  }
  p = p * (1.0 + r2 * (radial.x + r2 * (radial.y + r2 * radial.z)))
    + 2.0 * p.x * p.y * tangential + tangential.yx * (r2 + 2.0 * p * p);
  float depth = perspective ? 1.0 - 2.0 * depths.x / eye.z : eye.z / depths.y;
  gl_Position = vec4((screenFromEye * vec3(p, 1.0)).xy, 0.999 * depth, 1.0);
  colour = colourOf(eye, ground) * strength;
}`;

export const FRAGMENT_SHADER = /* glsl */ `
varying vec3 colour;
varying float width;

void main() {
  if (width > 3.0 && length(gl_PointCoord - 0.5) > 0.5) discard;
  gl_FragColor = vec4(colour, 1.0);
}`;
