// What every report's script starts from: its data, DOM building and number formats.
// Users' text enters a page only as text nodes made here. None of it is handed to Plotly.

const DATA = JSON.parse(document.getElementById("data").textContent);

/** Make an element: element("td.number", {title: "…", onclick}, "text", child). Empty children are skipped. */
function element(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const isDrawing = ["svg", "circle", "g", "image", "marker", "path", "rect", "text", "title"].includes(tag);
  const node = isDrawing ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  node.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  node.append(...children.filter((child) => child !== null && child !== undefined && child !== false));
  return node;
}

/** The inverse of `pack` in page.py. */
async function unpack(text) {
  const binary = atob(text);
  const compressed = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) compressed[i] = binary.charCodeAt(i);
  const inflating = new Response(compressed).body.pipeThrough(new DecompressionStream("deflate"));
  const planes = new Uint8Array(await new Response(inflating).arrayBuffer());
  for (let i = 1; i < planes.length; i++) planes[i] += planes[i - 1];
  const bytes = new Uint8Array(planes.length);
  const count = planes.length / 8;
  for (let plane = 0; plane < 8; plane++) {
    for (let i = 0; i < count; i++) bytes[8 * i + plane] = planes[plane * count + i];
  }
  return new Float64Array(bytes.buffer);
}

function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

function tile(label, figure, detail, isAlarming = false) {
  return element(
    isAlarming ? "div.card.tile.alarm" : "div.card.tile",
    {},
    element("span.muted", {}, label),
    element("strong", {}, figure),
    element("span.muted", {}, detail),
  );
}

/** Put the inputs that failed, as pairs of a name and a reason, above whatever the page shows. */
function showFailures(failures) {
  if (failures.length === 0) return;
  const item = ([name, reason]) => element("li", {}, element("strong", {}, name), `: ${reason}`);
  const title = `${plural(failures.length, "file")} failed, so this report is not complete`;
  const list = element("ul", {}, ...failures.map(item));
  document.getElementById("page").before(element("section.failures", { role: "alert" }, element("h2", {}, title), list));
}

/** A row of buttons of which one is pressed. */
function choice(labels, chosen, onChoose) {
  const press = (label) => buttons.forEach((button, i) => button.setAttribute("aria-pressed", labels[i] === label));
  const buttons = labels.map((label) => element("button", { onclick: () => (press(label), onChoose(label)) }, label));
  press(chosen);
  return element("span.group", {}, ...buttons);
}

function searchBox(label, onSearch) {
  const oninput = (event) => onSearch((text) => text.toLowerCase().includes(event.target.value.toLowerCase()));
  return element("input", { type: "search", placeholder: label, "aria-label": label, oninput });
}

const formatCount = new Intl.NumberFormat("en").format;

function plural(count, noun) {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** Times appear as the data gave them, whatever the reader's time zone. */
function formatTime(milliseconds) {
  return new Date(milliseconds).toISOString().replace("T", " ").replace(/(:00)?\.000Z|Z/, "");
}

function formatDuration(milliseconds) {
  const units = [["years", 365.25 * 864e5], ["days", 864e5], ["h", 36e5], ["min", 6e4], ["s", 1e3]];
  const [unit, size] = units.find(([, size]) => milliseconds >= 2 * size) ?? ["ms", 1];
  return `${formatCount(Number((milliseconds / size).toFixed(1)))} ${unit}`;
}
