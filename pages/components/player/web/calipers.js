// Calipers: distances on one frame, in millimetres if the file or the depth marks give a scale.

import { clamp, dot, stroke, tag } from "../../common/script/drawing.js";

const SHORTEST_PX = 3;
const lengthOf = ({ ends: [x0, y0, x1, y1] }) => Math.hypot(x1 - x0, y1 - y0);

export class CaliperTool {
  /** Name to caliper (null: removed), until the server has stored them. */
  #unsaved = {};
  #turn = null;
  #drawing = null;

  constructor(player) {
    this.player = player;
    this.find = (selector) => player.find(`[data-panel="calipers"] ${selector}`);
    this.find(".remove").onclick = () => this.deleteSelected();
    this.find("form").onsubmit = (event) => {
      event.preventDefault();
      const [name, last] = this.#here.at(-1);
      this.#save({ [name]: null, scale: { ...last, known_mm: 10 * this.find("input").valueAsNumber } });
    };
  }

  open() {
    this.player.playback.pause();
  }

  acknowledge(newClip) {
    if (newClip || this.player.view.calipers?.turn === this.#turn) this.#unsaved = {};
  }

  get #all() {
    return Object.entries({ ...this.player.view.calipers?.lines, ...this.#unsaved }).filter(([, line]) => line);
  }

  get #here() {
    return this.#all.filter(([, { frame }]) => frame === this.player.frame);
  }

  #save(changes) {
    Object.assign(this.#unsaved, changes);
    this.#turn = Date.now();
    this.player.send("calipers", { changes: this.#unsaved, turn: this.#turn });
    this.player.redraw();
  }

  deleteSelected() {
    if (this.#here.length) this.#save({ [this.#here.at(-1)[0]]: null });
  }

  #inPixels = (point, viewport) => viewport.toPicture(point).map((share, i) => clamp(share, 0, 1) * this.player.size[i]);

  start(point, viewport) {
    this.player.playback.pause();
    const at = this.#inPixels(point, viewport);
    this.#drawing = { frame: this.player.frame, ends: [...at, ...at] };
  }

  move(point, viewport) {
    this.#drawing?.ends.splice(2, 2, ...this.#inPixels(point, viewport));
  }

  end() {
    const drawn = this.#drawing;
    this.#drawing = null;
    if (drawn && lengthOf(drawn) >= SHORTEST_PX) this.#save({ [`at ${Date.now()}`]: drawn });
  }

  get #mmPerPixel() {
    const [, own] = this.#all.find(([, line]) => line.known_mm) ?? [];
    return own ? own.known_mm / lengthOf(own) : this.player.evidence.mmPerPixel;
  }

  #words(line) {
    const [pixels, scale] = [lengthOf(line), this.#mmPerPixel];
    return `${line.known_mm ? "Scale: " : ""}${scale ? `${(pixels * scale).toFixed(1)} mm` : `${Math.round(pixels)} pixels`}`;
  }

  drawLines(pen, viewport) {
    const { size, view } = this.player;
    for (const line of [...this.#here.map(([, each]) => each), ...(this.#drawing ? [this.#drawing] : [])]) {
      const ends = [0, 2].map((i) => [line.ends[i] / size[0], line.ends[i + 1] / size[1]]);
      const points = ends.map(viewport.toCanvas);
      stroke(pen, viewport.path(ends), view.colours.clinician, 1.5, [3, 3]);
      for (const point of points) dot(pen, point, 3, view.colours.clinician);
      tag(pen, this.#words(line), points[1][0] + 6, points[1][1] + 4, view.colours.clinician);
    }
  }

  draw(pen, viewport) {
    this.drawLines(pen, viewport);
    const listing = this.#all.map(([, line]) => [line.frame, this.#words(line)]);
    // Building the buttons again would swallow a click on one of them.
    if (`${listing}` !== this.listed) {
      const jump = ([frame, textContent]) =>
        Object.assign(document.createElement("button"), { textContent, onclick: () => this.player.playback.show(frame) });
      this.find(".actions").replaceChildren(...listing.map(jump));
    }
    this.listed = `${listing}`;
    const saving = Object.keys(this.#unsaved).length;
    this.find(".status").textContent = saving ? "Saving…" : this.#mmPerPixel ? "" : "This file gives no scale.";
    this.find(".remove").disabled = this.find("form button").disabled = !this.#here.length;
  }
}
