// "Copy note". The clipboard is claimed during the click, and filled when the fresh note arrives.

const PATIENCE_MS = 20_000;

export default function ({ data: [{ note, asked }], parentElement: root, setTriggerValue }) {
  const [button, status] = ["button", "p"].map((name) => root.querySelector(name));
  if (button.note !== note && asked !== button.waiting?.asked) status.textContent = "Plain text, for the chart.";
  button.note = note;
  if (asked && asked === button.waiting?.asked) {
    button.waiting.give(new Blob([note], { type: "text/plain" }));
    button.waiting = null;
  }
  button.onclick = async () => {
    status.textContent = "Copying…";
    const fresh = new Promise((give, fail) => {
      button.waiting = { asked: Date.now(), give };
      setTriggerValue("ask", button.waiting.asked);
      setTimeout(fail, PATIENCE_MS);
    });
    try {
      await navigator.clipboard.write([new ClipboardItem({ "text/plain": fresh })]);
      status.textContent = "Copied.";
    } catch {
      status.textContent = "Not copied. Open the note below, and select it.";
    }
  };
}
