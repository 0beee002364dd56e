// The live monitor. Streamlit only starts and stops it; pictures and findings come over the feed.

import { freshContext } from "../../common/script/drawing.js";
import { unpack } from "../../common/script/message.js";
import { TimeAxis, drawTrace } from "../../common/script/trace.js";

const STALE_MS = 1500;
const CORNERS = 4;
const monitors = new WeakMap();

function setText(element, text) {
  // Writing the same words again would make a screen reader repeat them.
  if (element.textContent !== text) element.textContent = text;
}

class Monitor {
  constructor(root) {
    this.root = root;
    const part = (name) => root.querySelector(`.live-${name}`);
    this.part = part;
    this.running = false;
    this.socket = this.feed = null;
    this.corners = this.clicks = null;
    this.panels = [];
    this.cameras = new Cameras(part("cameras"), (message) => this.stop(message, true));

    part("start").onclick = () => (this.running ? this.stop("Stopped.") : this.start());
    part("cameras").onchange = () => this.running && this.stop("Press Start to use this camera.");
    part("zone").onclick = () => this.send({ nextZone: true });
    part("corners").onclick = () => this.toggleCorners();
    part("picture").onclick = (event) => this.markCorner(event);
    this.resizes = new ResizeObserver(() => this.drawTraces());
    this.resizes.observe(root);
  }

  update({ data, setStateValue }) {
    const before = this.data;
    this.data = data;
    this.setState = setStateValue;
    if (JSON.stringify(before?.findings) !== JSON.stringify(data.findings)) this.buildPanels();
    if (before?.hint !== data.hint) {
      if (this.running && !data.canStart) this.stop("");
      this.corners = null;
      this.clear();
      const insecure = data.browserCamera && !isSecureContext;
      this.say(insecure ? INSECURE : data.hint, insecure || !data.canStart);
    }
    if (this.running && data.feed && data.feed !== this.feed) this.connect(data.feed);
    this.showControls();
  }

  async start() {
    this.part("start").disabled = true;
    this.clear();
    try {
      if (this.data.browserCamera) {
        this.say("Waiting for the camera. Allow it if the browser asks.");
        await this.cameras.claim();
      }
      this.running = true;
      this.say("Starting…");
      this.setState("run", `${Date.now()}`);
    } catch (error) {
      this.say(error.message, true);
    }
    this.showControls();
  }

  stop(message, failed = false) {
    this.disconnect();
    this.cameras.release();
    this.running = false;
    this.clicks = null;
    this.root.classList.add("stale");
    this.say(message, failed);
    this.showControls();
    this.setState("run", null);
  }

  connect(feed) {
    this.disconnect();
    this.clear();
    this.say("Starting…");
    this.feed = feed;
    if (this.data.browserCamera) this.cameras.send(feed);
    const socket = (this.socket = new WebSocket(location.origin.replace("http", "ws") + feed));
    socket.binaryType = "arraybuffer";
    socket.onopen = () => this.send({ corners: this.corners, more: true });
    socket.onmessage = ({ data }) => this.receive(socket, data);
    socket.onclose = () => this.stop("The connection to Lungline was lost.", true);
  }

  disconnect() {
    clearTimeout(this.staleTimer);
    if (!this.socket) return;
    this.socket.onclose = this.socket.onmessage = null;
    this.socket.close();
    this.socket = null;
  }

  send(request) {
    if (this.socket?.readyState === WebSocket.OPEN) this.socket.send(JSON.stringify(request));
  }

  async receive(socket, message) {
    if (typeof message === "string") return this.askForCorners(JSON.parse(message).refusal);
    const state = unpack(new Uint8Array(message));
    if (state.findings) {
      const picture = await createImageBitmap(new Blob([state.jpeg]));
      if (socket === this.socket) this.show(state, picture);
      picture.close();
    }
    if (socket !== this.socket) return;
    if (state.ending) this.stop(state.ending.message, state.ending.failed);
    else this.send({ more: true });
  }

  show(state, picture) {
    const canvas = this.part("picture");
    canvas.hidden = false;
    [canvas.width, canvas.height] = [picture.width, picture.height];
    const pen = canvas.getContext("2d");
    pen.drawImage(picture, 0, 0);
    pen.fillStyle = this.data.colours.flag;
    for (const [x, y] of this.clicks ?? []) {
      pen.fillRect(x * canvas.width - 4, y * canvas.height - 4, 8, 8);
    }
    if (!this.clicks) this.say(state.notice ?? "");
    this.part("simulated").hidden = !state.simulated;
    setText(this.part("pace"), state.pace);
    if (state.rateKnown && this.rated !== this.feed) {
      // One rerun, so that the sliders give τ in milliseconds at this stream's rate.
      this.setState("rated", (this.rated = this.feed));
    }
    for (const panel of this.panels) {
      this.fillCard(panel, state.findings.find(({ name }) => name === panel.finding.name));
    }
    this.drawTraces();

    this.root.classList.remove("stale");
    clearTimeout(this.staleTimer);
    this.staleTimer = setTimeout(() => {
      this.root.classList.add("stale");
      this.say("Waiting for the next picture…");
    }, STALE_MS);
  }

  buildPanels() {
    this.panels = this.data.findings.map((finding) => {
      const card = this.part("card").content.firstElementChild.cloneNode(true);
      card.dataset.finding = finding.name;
      card.style.setProperty("--colour", finding.colour);
      card.style.setProperty("--flag", this.data.colours.flag);
      card.querySelector(".live-run span").textContent = finding.run;
      card.querySelector("progress").ariaLabel = `${finding.label}: ${finding.run}`;
      const trace = document.createElement("canvas");
      trace.role = "img";
      trace.ariaLabel = `${finding.label}: frame probability over the last seconds`;
      return { finding, card, trace };
    });
    this.root.style.setProperty("--findings", this.panels.length);
    this.part("cards").replaceChildren(...this.panels.map(({ card }) => card));
    this.part("traces").replaceChildren(...this.panels.map(({ trace }) => trace));
    this.clear();
  }

  fillCard(panel, state) {
    panel.state = state;
    const { card, finding } = panel;
    card.style.setProperty("--tone", state?.tone ?? this.data.colours.muted);
    const texts = {
      ".mark": state?.mark,
      ".words": state?.headline ?? finding.label,
      ".flag": state?.flag,
      ".message": state?.message ?? "No picture yet.",
      ".live-run b": state && `${state.run} (${state.needed} needed)`,
      ".basis": state?.basis,
    };
    for (const [selector, text] of Object.entries(texts)) {
      setText(card.querySelector(selector), text ?? "");
    }
    card.querySelector("progress").value = state ? state.run / state.needed : 0;
  }

  drawTraces() {
    const { seconds, colours } = this.data ?? {};
    for (const { trace: canvas, state } of this.panels) {
      const { pen, width, height } = freshContext(canvas);
      if (!state) continue;
      const nowS = state.trace.timeS.at(-1) ?? 0;
      const trace = { ...state.trace, title: `${state.trace.title}, last ${seconds} s` };
      drawTrace(pen, trace, new TimeAxis(width, nowS - seconds, nowS), 0, height, colours);
    }
  }

  clear() {
    this.part("picture").hidden = this.part("simulated").hidden = true;
    this.root.classList.remove("stale");
    setText(this.part("pace"), "");
    for (const panel of this.panels) this.fillCard(panel, undefined);
    this.drawTraces();
  }

  say(message, failed = false) {
    setText(this.part("notice"), message);
    this.part("notice").classList.toggle("failed", failed);
  }

  showControls() {
    const { part, running, data } = this;
    this.root.classList.toggle("running", running);
    this.root.classList.toggle("marking", Boolean(this.clicks));
    setText(part("start"), running ? "Stop" : "Start");
    part("start").disabled = !running && !data.canStart;
    part("cameras").hidden = !data.browserCamera;
    part("zone").disabled = part("corners").disabled = !running;
    part("corners").hidden = !data.canStraighten;
    const marked = this.corners ? "Show whole picture" : "Mark screen corners";
    setText(part("corners"), this.clicks ? "Cancel marking" : marked);
  }

  toggleCorners() {
    if (!this.corners && !this.clicks) return this.askForCorners();
    this.corners = this.clicks = null;
    this.send({ corners: null });
    this.showControls();
  }

  askForCorners(message = "Click the four corners of the scanner's screen.") {
    this.corners = null;
    this.clicks = [];
    this.say(message);
    this.showControls();
  }

  markCorner({ target: canvas, offsetX, offsetY }) {
    if (!this.clicks) return;
    // The picture is centred in the canvas's box, with bars beside or above it.
    const scale = Math.min(canvas.clientWidth / canvas.width, canvas.clientHeight / canvas.height);
    const share = (offset, box, side) =>
      Math.min(1, Math.max(0, (offset - box / 2) / (side * scale) + 0.5));
    this.clicks.push([
      share(offsetX, canvas.clientWidth, canvas.width),
      share(offsetY, canvas.clientHeight, canvas.height),
    ]);
    if (this.clicks.length < CORNERS) return;
    [this.corners, this.clicks] = [this.clicks, null];
    this.send({ corners: this.corners });
    this.showControls();
  }

  dispose() {
    this.disconnect();
    this.cameras.dispose();
    this.resizes.disconnect();
  }
}

export default function (component) {
  const root = component.parentElement.querySelector(".live");
  if (!monitors.has(root)) monitors.set(root, new Monitor(root));
  const monitor = monitors.get(root);
  monitor.update(component);
  // Streamlit also calls this for a message that was overtaken while the monitor lives on.
  return () => root.isConnected || monitor.dispose();
}
