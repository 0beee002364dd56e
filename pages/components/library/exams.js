// The list of exams. Every value goes in as text, never as markup.

export default function ({ data: exams, parentElement: root, setTriggerValue }) {
  const body = root.querySelector("tbody");
  // Drawing again between the press and the release of a click would swallow it.
  const drawing = JSON.stringify(exams);
  body.open = (id) => setTriggerValue("open", id);
  if (body.drawing === drawing) return;
  body.drawing = drawing;
  body.replaceChildren();
  const text = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
  for (const { id, cells, needsReading } of exams) {
    const row = Object.assign(body.insertRow(), { onclick: () => body.open(id) });
    row.classList.toggle("waiting", needsReading);
    cells.forEach(([main, under], at) => row.insertCell().append(text(at ? "span" : "button", main), text("small", under)));
  }
}
