// The chest map: where the probe belongs now, and which zones have a clip.

function svg(name, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.append(...children);
  return element;
}

const ZONE_MARKS = { filled: "✓", skipped: "–", empty: "" };

function drawChest(place, { size: [width, height], views }, route) {
  const drawZone = ({ zone, label, outline, centre: [x, y] }) => {
    const state = ["filled", "skipped"].find((each) => route[each].includes(zone)) ?? "empty";
    return svg(
      "g",
      { "data-act": zone, "data-state": state, "aria-current": zone === route.zone },
      svg("title", {}, `${label}: ${state}`),
      svg("polygon", { points: outline }),
      svg("text", { x, y: y - 2 }, zone),
      svg("text", { x, y: y + 24, class: "mark" }, ZONE_MARKS[state]),
    );
  };
  const drawView = (view) =>
    svg(
      "svg",
      { viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": `${view.name} of the chest` },
      svg("polygon", { class: "body", points: view.body }),
      svg("text", { x: width / 2, y: 30, class: "side" }, view.name),
      ...view.sides.map((side, at) => svg("text", { x: at ? width - 36 : 36, y: 16, class: "side" }, side)),
      ...view.zones.map(drawZone),
    );
  place.replaceChildren(...views.map(drawView));
}
