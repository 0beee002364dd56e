// The reading form. Choices are made in the browser; only a finished reading goes to the server.

const GRADES = ["mild", "moderate", "severe"];
const B_LINE_DETAILS = [...GRADES, "heterogeneous"];
const forms = new WeakMap();

/** The choices after pressing one, with whatever contradicts it removed. */
function toggled(before, choice) {
  const chosen = new Set(choice === "inadequate" && !before.has(choice) ? [] : before);
  const drop = (names) => names.forEach((name) => chosen.delete(name));
  if (before.has(choice)) {
    drop(choice === "b_lines" ? [choice, ...B_LINE_DETAILS] : [choice]);
    return chosen;
  }
  drop(["inadequate"]);
  if (GRADES.includes(choice)) drop(GRADES);
  if (choice === "a_lines") drop(["b_lines", ...B_LINE_DETAILS]);
  if (choice === "b_lines" || B_LINE_DETAILS.includes(choice)) {
    drop(["a_lines"]);
    chosen.add("b_lines");
  }
  return chosen.add(choice);
}

function isTyping(element) {
  return element.matches?.(
    "textarea, select, [contenteditable=true], input:not([type=checkbox], [type=radio], [type=range])",
  );
}

class Form {
  constructor(root) {
    this.section = root;
    this.buttons = [...root.querySelectorAll(".choices button")];
    this.reader = root.querySelector("[name=reader]");
    this.note = root.querySelector("[name=note]");
    this.status = root.querySelector(".status");
    this.error = root.querySelector(".error");
    for (const button of this.buttons) button.onclick = () => this.press(button.value);
    this.saveButton = root.querySelector(".save");
    this.saveButton.onclick = () => this.save();
    this.note.oninput = () => (this.edited = true);
    this.reader.onchange = () => this.send("reader", this.reader.value);
    this.listening = new AbortController();
    document.addEventListener("keydown", (event) => this.onKey(event), {
      capture: true,
      signal: this.listening.signal,
    });
  }

  update(data, send) {
    const before = this.data ?? {};
    Object.assign(this, { data, send });
    const otherClip = data.clip !== before.clip;
    const answered = data.saves !== before.saves;
    // Unsaved choices survive a failed save, a slider move and the typing of one's name.
    if (otherClip || (answered && !data.error) || !this.edited) {
      this.chosen = new Set(data.reading.chosen);
      if (GRADES.some((grade) => this.chosen.has(grade))) this.chosen.add("b_lines");
      this.note.value = data.reading.note;
      this.edited = false;
    }
    if (otherClip || answered) {
      this.section.ariaBusy = "false";
      this.error.textContent = data.error;
    }
    this.section.dataset.clip = data.clip;
    if (data.reader !== before.reader) this.reader.value = data.reader;
    this.reader.readOnly = data.signedIn;
    this.status.textContent = data.status;
    this.saveButton.textContent = data.action;
    this.section.style.setProperty("--clinician", data.colour);
    this.draw();
  }

  draw() {
    for (const button of this.buttons) button.ariaPressed = this.chosen.has(button.value);
  }

  press(choice) {
    this.chosen = toggled(this.chosen, choice);
    this.edited = true;
    this.error.textContent = "";
    this.draw();
  }

  save() {
    if (!this.chosen.size && !this.note.value.trim()) {
      this.error.textContent = "Choose a finding or write a note first.";
    } else if (!this.reader.value.trim()) {
      this.error.textContent = "Enter your name, so that the reading is yours.";
      this.reader.focus();
    } else {
      this.note.blur();
      this.reader.blur();
      // Keys pressed before the next clip arrives must not land on this one.
      this.section.ariaBusy = "true";
      this.send("save", {
        clip: this.data.clip,
        reader: this.reader.value,
        chosen: [...this.chosen],
        note: this.note.value,
      });
    }
  }

  onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.isComposing) return;
    if (this.section.ariaBusy === "true") return;
    if (!this.section.checkVisibility({ visibilityProperty: true })) return;
    const action = this.actionFor(event.key.toLowerCase(), event.composedPath()[0]);
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  }

  actionFor(key, target) {
    if (target === this.note || target === this.reader) {
      if (key === "enter" && this.edited) return () => this.save();
      return ["enter", "escape"].includes(key) ? () => target.blur() : null;
    }
    if (isTyping(target) || document.querySelector("[role=dialog][aria-modal=true]")) return null;
    if (key === "n") return () => this.note.focus();
    if (key === "enter") {
      // With nothing new to save, Enter belongs to whichever other control has the focus.
      const taken = !this.section.contains(target) && target.closest("a, button, input, summary");
      return this.edited || (this.chosen.size && !taken) ? () => this.save() : null;
    }
    const button = this.buttons.find((each) => each.getAttribute("aria-keyshortcuts") === key);
    return button ? () => this.press(button.value) : null;
  }
}

export default function ({ data: [data], parentElement, setTriggerValue }) {
  const section = parentElement.querySelector("section");
  if (!forms.has(section)) forms.set(section, new Form(section));
  const form = forms.get(section);
  form.update(data, setTriggerValue);
  // Streamlit also cleans up after a message that was overtaken, while the form lives on.
  return () => section.isConnected || form.listening.abort();
}
