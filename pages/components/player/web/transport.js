// The buttons under the picture.

import { clockText, press } from "../../common/script/drawing.js";

export class Transport {
  constructor(player) {
    this.player = player;
    const { playback, find } = player;
    find(".play").onclick = () => playback.toggle();
    find(".back").onclick = () => playback.step(-1);
    find(".forward").onclick = () => playback.step(1);
    find(".strongest").onclick = () => this.jumpToStrongest();
    find(".link").onclick = () => this.#copyLink();
    find(".loop").onclick = () => {
      playback.video.loop = !playback.video.loop;
      this.refresh();
    };
    find(".speed").onchange = ({ target }) => {
      playback.speed = Number(target.value);
      player.root.focus({ preventScroll: true });
    };
  }

  /** The trace that the heatmap belongs to if it is positive, else any that is, else the first. */
  get #leadingTrace() {
    const { view, panel } = this.player;
    const traces = view.traces.filter((trace) => trace.strongest !== null);
    const positive = traces.filter((trace) => trace.runs.length);
    const shown = (trace) => trace.finding === panel.heat;
    return positive.find(shown) ?? positive[0] ?? traces.find(shown) ?? traces[0];
  }

  jumpToStrongest() {
    if (this.#leadingTrace) this.player.playback.show(this.#leadingTrace.strongest);
  }

  refresh() {
    const { playback, find, frame } = this.player;
    const { timeS, endS, rateText } = playback.clip;
    find(".play").ariaLabel = playback.playing ? "Pause" : "Play";
    press(find(".loop"), playback.video.loop);
    for (const name of [".play", ".back", ".forward", ".loop", ".speed"]) {
      find(name).disabled = playback.count === 1;
    }
    find(".clock").textContent =
      playback.count === 1
        ? "Still image"
        : `Frame ${frame} of 0–${playback.count - 1} · ${clockText(timeS[frame], endS >= 60)} · ${rateText}`;
    const trace = this.#leadingTrace;
    find(".strongest").hidden = !trace || playback.count === 1;
    find(".strongest").textContent = trace?.runs.length ? "Strongest run" : "Closest to a run";
  }

  async #copyLink() {
    const { view, frame, find } = this.player;
    const link = new URL(location.pathname, location.origin);
    link.search = new URLSearchParams({ ...view.link, frame });
    try {
      await navigator.clipboard.writeText(link.href);
      find(".link").textContent = "Copied";
      setTimeout(() => (find(".link").textContent = "Copy link"), 1500);
    } catch {
      prompt("The browser did not allow copying. Copy the link from here:", link.href);
    }
  }
}
