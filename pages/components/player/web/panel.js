// The column beside the picture: this frame's numbers, and what to draw on it.

import { press } from "../../common/script/drawing.js";

export class Panel {
  heat = null;
  /** Until then, each clip opens on the heatmap of what was detected in it. */
  heatWasChosen = false;
  /** Nothing at all is drawn on the picture. */
  bare = false;

  constructor(player) {
    this.player = player;
    player.find(".heats").onclick = ({ target }) => target.dataset.heat && this.chooseHeat(target.dataset.heat);
    for (const button of player.findAll("button[data-tool]")) {
      button.onclick = () => player.toggleTool(button.dataset.tool);
    }
    for (const input of player.findAll(".panel input:not([type=number])")) input.oninput = () => this.chooseHeat(this.heat);
  }

  get opacity() {
    return this.player.find(".opacity input").value / 100;
  }

  shows(layer) {
    return this.player.find(`input[name="${layer}"]`).checked;
  }

  chooseHeat(name) {
    this.heatWasChosen ||= name !== this.heat;
    [this.heat, this.bare] = [name, false];
    this.player.redraw();
  }

  toggleBare() {
    this.bare = !this.bare;
    this.player.redraw();
  }

  /** Offer only what this clip, and this page, can use. */
  arrange() {
    const { view, evidence, tool, tools, find, findAll } = this.player;
    const has = {
      model: view.traces.length > 0,
      maps: Object.keys(evidence.heat).length > 0,
      pleura: Boolean(evidence.pleura),
      lines: Object.keys(evidence.lines).length > 0,
      beam: evidence.beams.length > 0,
      boxes: view.boxFrames?.includes(1) || Object.keys(view.reviewed ?? {}).length > 0,
      labels: view.labels.length > 0,
      editing: view.reviewed !== null,
      doubt: view.reviewed !== null && evidence.doubtful,
      calipers: Boolean(view.calipers),
      link: view.link !== null,
    };
    find(".values").style.setProperty("--traces", view.traces.length);
    find(".panel").classList.toggle("slim", !has.model && !has.maps && !has.editing && tool !== tools.calipers);
    for (const element of findAll("[data-needs], [data-idle]")) {
      const { needs, idle } = element.dataset;
      element.hidden = (needs && !has[needs]) || (tool !== null && idle !== undefined);
    }
    for (const section of findAll("[data-panel]")) section.hidden = tools[section.dataset.panel] !== tool;
    for (const button of findAll("button[data-tool]")) press(button, tools[button.dataset.tool] === tool);
    const heats = [...Object.entries(evidence.heat).map(([name, { label }]) => [name, label]), ["off", "Off"]];
    // Building the buttons again would take the focus from one of them.
    if (`${heats}` !== `${this.heats}`) find(".heats").replaceChildren(...(this.heats = heats).map(heatButton));
    for (const button of findAll("[data-heat]")) press(button, button.dataset.heat === (this.bare ? "off" : this.heat));
    const legend = find(".legend canvas").getContext("2d");
    const scale = evidence.heat[this.heat]?.scale ?? new Uint8Array(4 * 256);
    legend.putImageData(new ImageData(new Uint8ClampedArray(scale.buffer), 256), 0, 0);
  }

  refresh() {
    const { view, frame, find } = this.player;
    const rows = view.traces.map(({ label, p, above, colour }) => [
      `${above[frame] ? "▲ " : ""}${label}`,
      Number.isFinite(p[frame]) ? p[frame].toFixed(2) : "–",
      above[frame] ? colour : "",
    ]);
    if (view.lineCounts?.[frame]) {
      rows.push(["In a rib space (estimate)", view.lineCounts[frame]]);
      rows.push(["Of the pleura (estimate)", `${view.pleuralPercent[frame]}%`]);
    }
    find(".values").replaceChildren(...rows.map(valueRow));
  }
}

function heatButton([name, label]) {
  const button = Object.assign(document.createElement("button"), { textContent: label });
  button.dataset.heat = name;
  return button;
}

function valueRow([name, value, colour = ""]) {
  const row = document.createElement("p");
  row.style.color = colour;
  row.append(name, Object.assign(document.createElement("b"), { textContent: value }));
  return row;
}
