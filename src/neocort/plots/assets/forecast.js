// The forecast report. The address says what is shown (#stream=2&horizon=5), so Back and links work.

const page = document.getElementById("page");
const shown = { charts: null };
const LATEST_ROWS = 500;

function formatNumber(number) {
  if (!Number.isFinite(number)) return "–";
  const size = Math.abs(number);
  if (size >= 1e15 || (size > 0 && size < 1e-4)) return number.toExponential(3);
  return number.toLocaleString("en", size >= 1000 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 4 });
}

const formatShare = (share) => (Number.isFinite(share) ? `${(100 * share).toFixed(1)}%` : "–");
const formatRatio = (ratio) => (Number.isFinite(ratio) ? `${ratio.toFixed(2)}×` : "–");

/** One horizon's figures. Those that the stream lacks are NaN. */
function scoresAt({ scores }, place) {
  const names = ["rows", "error", "last_value_error", "inside", "point", "lower", "upper"];
  const figures = Object.fromEntries(names.map((name) => [name, scores[name]?.[place] ?? NaN]));
  return { ...figures, ratio: figures.error / figures.last_value_error };
}

/** Charts that may also have `beside` (loaded series with their tints) and a `band` (a lower and an upper one). */
class ForecastCharts extends LinkedCharts {
  lines(panel, series) {
    const line = ([other, tint]) => super.lines({ ...panel, tint, positions: this.axis.positions(other) }, other);
    const band = panel.band ? [this.area(panel)] : [];
    return [...band, ...super.lines(panel, series), ...panel.beside.flatMap(line)];
  }

  area({ plot, band }) {
    const [lower, upper] = band.map((series) => {
      const positions = this.axis.positions(series);
      const points = visiblePoints(positions, series.values, this.range, Math.max(plot.clientWidth - 80, 100));
      return points.filter((i) => Number.isFinite(series.values[i])).map((i) => [positions[i], series.values[i]]);
    });
    const outline = [...lower, ...upper.reverse()];
    const [x, y] = [outline.map(([position]) => this.axis.toPlotly(position)), outline.map(([, value]) => value)];
    return { x, y, yaxis: "y2", mode: "none", fill: "toself", fillcolor: colour("band"), hoverinfo: "skip" };
  }
}

function legend(title, ...keys) {
  const key = ([label, tint]) => element("span.muted.key.tinted", { style: `--tint: var(--${tint})` }, label);
  return element("span.bar.legend", {}, title, ...keys.map(key));
}

/** A time axis too, if nearly all of the stream's times move forward. */
function axesOf(values) {
  const forward = values.times.filter((time, i) => time > values.times[i - 1]).length;
  const timed = forward > 0.8 * values.times.length && { Time: new TimeAxis(values, NaN) };
  return { ...timed, Rows: new RowAxis(values) };
}

function chartCard(stream, lines, values) {
  const axes = axesOf(values);
  const names = Object.keys(axes);
  const charts = (shown.charts = new ForecastCharts(axes[names[0]], []));
  const showLatest = () => charts.zoom([charts.axis.place(Math.max(stream.rows - LATEST_ROWS, 0)), charts.axis.extent[1]]);
  const toolbar = element(
    "div.bar",
    {},
    charts.controls(),
    element("button", { onclick: showLatest }, "Latest"),
    names.length > 1 && choice(names, names[0], (name) => charts.setAxis(axes[name])),
  );
  const height = Math.min(Math.max(innerHeight - 560, 240), 480);
  const forecast = charts.add(
    legend(stream.field, ["actual", "text"], ["forecast", "line"], ["90% interval", "band"]),
    stream.values,
    { height, tint: "text", format: ",.6~g", beside: [[lines.point, "line"]], band: [lines.lower, lines.upper] },
  );
  const errors = charts.add(
    legend(`Mean absolute error over ${DATA.errorRows} rows`, ["forecast", "line"], ["last value", "muted"]),
    lines.packedLastValueError,
    { height: 170, tint: "muted", format: ",.4~g", beside: [[lines.error, "line"]] },
  );
  if (stream.rows > 2 * LATEST_ROWS) showLatest();
  const thinning = ` Before the latest rows, lines join the lowest and highest of every ${formatCount(stream.bucket)} rows.`;
  const hint = `Each forecast is drawn on the row that it was for. Drag to zoom; double-click to show all.`;
  const footnote = element("p.muted.footnote", {}, hint, stream.bucket > 1 && thinning);
  return element("div.card", {}, toolbar, forecast, errors, footnote);
}

function scoreTiles(stream, place) {
  const { rows, error, last_value_error: baseline, ratio, inside, point, lower, upper } = scoresAt(stream, place);
  const ahead = plural(DATA.horizons[place], "row");
  return element(
    "div.tiles",
    {},
    tile("Mean absolute error", formatNumber(error), `over ${plural(rows || 0, "row")}`),
    tile("Beside the last value", formatRatio(ratio), `its error is ${formatNumber(baseline)}`, ratio > 1.1),
    tile("Inside the 90% interval", formatShare(inside), "of the outcomes"),
    tile(`${ahead} after the last`, formatNumber(point), `${formatNumber(lower)} to ${formatNumber(upper)}`),
  );
}

function navigate(stream, horizon) {
  location.hash = new URLSearchParams({ stream: stream ? DATA.streams.indexOf(stream) + 1 : 0, horizon });
}

function horizonPicker(stream, place) {
  const options = DATA.horizons.map((rows, i) =>
    element("option", { value: rows, ...(i === place && { selected: "" }) }, `${plural(rows, "row")} ahead`),
  );
  return element("select", { "aria-label": "Horizon", onchange: (event) => navigate(stream, event.target.value) }, ...options);
}

async function streamView(stream, place) {
  const packed = stream.lines[place];
  const lines = { packedLastValueError: packed.lastValueError };
  for (const name of ["point", "lower", "upper", "error"]) lines[name] = await loadSeries(packed[name]);
  const values = await loadSeries(stream.values);
  const back = DATA.streams.length > 1 && element("a", { href: `#horizon=${DATA.horizons[place]}` }, "← All streams");
  const heading = element("div.bar", {}, back, element("h2.grow", {}, stream.name), horizonPicker(stream, place));
  return () => element("div.view", {}, heading, scoreTiles(stream, place), chartCard(stream, lines, values));
}

function streamList(place) {
  const figure = (title, name, format) => ({
    title,
    kind: "number",
    descending: true,
    key: (stream) => scoresAt(stream, place)[name] || 0,
    cell: (stream) => format(scoresAt(stream, place)[name]),
  });
  const columns = [
    { title: "Stream", kind: "text", key: (stream) => stream.name, cell: (stream) => stream.name },
    { title: "Values", cell: (stream) => sparkline(stream.values, stream.rows) },
    figure("Mean absolute error", "error", formatNumber),
    figure("Beside the last value", "ratio", formatRatio),
    figure("Inside the interval", "inside", formatShare),
    figure("Latest forecast", "point", formatNumber),
    figure("Rows scored", "rows", formatNumber),
  ];
  const onChoose = (stream) => navigate(stream, DATA.horizons[place]);
  const table = new Table({ columns, items: DATA.streams, sortedBy: "Stream", onChoose, emptyText: "No stream matches." });
  const search = searchBox("Find a stream", (matches) => table.filter((stream) => matches(stream.name)));
  return element("div.card", {}, element("div.bar", {}, horizonPicker(null, place), search), table.node);
}

async function route() {
  const address = location.hash;
  const asked = new URLSearchParams(address.slice(1));
  const stream = DATA.streams[DATA.streams.length === 1 ? 0 : asked.get("stream") - 1];
  const place = Math.max(DATA.horizons.indexOf(Number(asked.get("horizon"))), 0);
  const build = stream ? await streamView(stream, place) : () => streamList(place);
  if (location.hash !== address) return;
  shown.charts?.close();
  page.replaceChildren(build());
}

showFailures(DATA.failures);
addEventListener("hashchange", route);
route();
