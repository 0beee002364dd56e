// Marking the corners of a filmed screen, by mouse or by keyboard.

const MARKING =
  "Click the four corners of the scanner's screen, or move the cross with the arrow keys " +
  "(Shift for small steps) and press Enter at each.";
// The cross starts near each corner in turn.
const NEAR_CORNERS = [[0.1, 0.1], [0.9, 0.1], [0.9, 0.9], [0.1, 0.9]];
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
// A reload in the middle of an exam must not need the mouse.
const KEPT_CORNERS = "lungline:screen-corners";

const within = (share) => Math.min(1, Math.max(0, share));

class CornerMarker {
  constructor(canvas, onChange) {
    this.canvas = canvas;
    this.onChange = onChange;
    this.marks = null; // a list while corners are being marked
    canvas.onclick = (event) => this.marks && this.mark(this.pointAt(event));
  }

  // They belong to one source, and to this tab.
  get corners() {
    return JSON.parse(sessionStorage.getItem(`${KEPT_CORNERS}:${this.source}`));
  }

  set(corners, marks = null) {
    sessionStorage.setItem(`${KEPT_CORNERS}:${this.source}`, JSON.stringify(corners));
    this.marks = marks;
    this.cross = NEAR_CORNERS[0];
    if (marks) this.canvas.focus();
    this.onChange();
  }

  toggle() {
    this.set(null, this.corners || this.marks ? null : []);
  }

  mark(point) {
    this.marks.push(point);
    this.cross = NEAR_CORNERS[this.marks.length];
    if (!this.cross) this.set(this.marks);
  }

  // Returns whether the key was for marking.
  press({ key, shiftKey, repeat }) {
    if (!this.marks) return false;
    const step = shiftKey ? 0.002 : 0.02;
    if (ARROWS[key]) this.cross = this.cross.map((at, i) => within(at + step * ARROWS[key][i]));
    else if (key === "Enter" || key === " ") repeat || this.mark(this.cross);
    else if (key === "Escape") this.set(null);
    else return false;
    return true;
  }

  // The picture is centred in the canvas's box, with bars beside or above it.
  pointAt({ offsetX, offsetY }) {
    const { clientWidth, clientHeight, width, height } = this.canvas;
    const scale = Math.min(clientWidth / width, clientHeight / height);
    const share = (offset, box, side) => within((offset - box / 2) / (side * scale) + 0.5);
    return [share(offsetX, clientWidth, width), share(offsetY, clientHeight, height)];
  }

  draw(pen, colour) {
    if (!this.marks) return;
    const { width, height } = this.canvas;
    pen.fillStyle = colour;
    for (const [x, y] of this.marks) pen.fillRect(x * width - 4, y * height - 4, 8, 8);
    pen.fillRect(this.cross[0] * width - 1, 0, 2, height);
    pen.fillRect(0, this.cross[1] * height - 1, width, 2);
  }
}
