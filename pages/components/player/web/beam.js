// The beam's shape, read from tables that Python computed. Places are fractions of the picture.

import { clamp, lastAtMost } from "../../common/script/drawing.js";

const AT_REST = [1, 0, 0, 0, 1, 0];

/** The beam in force at a frame: one of the `shapes`, carried to wherever the camera has moved it. */
export function beamAt({ beams, shapes }, frame) {
  const placed = beams[lastAtMost(beams.map((beam) => beam.first), frame)];
  return placed && (placed.beam ??= carried(shapes[placed.shape], placed.pose ?? AT_REST));
}

function carried(shape, pose) {
  const [width, height] = shape.size;
  const [a, b, c, d, e, f] = [1, height / width, 1 / width, width / height, 1, 1 / height].map((unit, i) => unit * pose[i]);
  const move = ([x, y]) => [a * x + b * y + c, d * x + e * y + f];
  const back = (x, y) => [e * (x - c) - b * (y - f), a * (y - f) - d * (x - c)].map((value) => value / (a * e - b * d));
  const window = [shape.window.slice(0, 2), shape.window.slice(2)].flatMap(move).map((edge) => clamp(edge, 0, 1));
  return { ...shape, move, back, window, outline: shape.outline.map(move), corners: shape.corners.map(move) };
}

/** Where `position` (0 to 1) falls among `count` evenly spread points: [index, remainder]. */
function between(position, count) {
  const place = clamp(position, 0, 1) * (count - 1);
  const index = Math.min(Math.floor(place), count - 2);
  return [index, place - index];
}

function interpolate(table, across, down) {
  const [rows, columns] = table.shape;
  const [[column, a], [row, b]] = [between(across, columns), between(down, rows)];
  return [0, 1].map((axis) => {
    const at = (r, c) => table[2 * ((row + r) * columns + column + c) + axis];
    return (at(0, 0) * (1 - a) + at(0, 1) * a) * (1 - b) + (at(1, 0) * (1 - a) + at(1, 1) * a) * b;
  });
}

export const toPicture = (beam, u, v) => beam.move(interpolate(beam.toPicture, u, v));
export const fromPicture = (beam, x, y) => interpolate(beam.fromPicture, ...beam.back(x, y));

/** [left, top, right, bottom] of a list of [x, y]. */
export function boundsOf(points) {
  const [xs, ys] = [points.map(([x]) => x), points.map(([, y]) => y)];
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}
