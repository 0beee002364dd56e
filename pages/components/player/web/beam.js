// The beam's shape, read from tables that Python computed. Places are fractions of the picture.

import { clamp, lastAtMost } from "../../common/script/drawing.js";

export function beamAt(beams, frame) {
  return beams[lastAtMost(beams.map((beam) => beam.first), frame)];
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

export const toPicture = (beam, u, v) => interpolate(beam.toPicture, u, v);
export const fromPicture = (beam, x, y) => interpolate(beam.fromPicture, x, y);

/** [left, top, right, bottom] of a list of [x, y]. */
export function boundsOf(points) {
  const [xs, ys] = [points.map(([x]) => x), points.map(([, y]) => y)];
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}
