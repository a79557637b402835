// One stream of a detection report: its score, its fields and its incidents.

const ROWS_OF_CONTEXT = 100;
const SHARE_OF_ORDERLY_TIMES = 0.8;

function statusBadge(status) {
  return element(`span.badge.${status}`, {}, status);
}

function incidentStart({ first, start }) {
  return start === null ? `row ${formatCount(first + 1)}` : formatTime(start);
}

function incidentLength({ first, last, start, end, stream }) {
  const rows = plural(last - first + 1, "row");
  const length = start !== null && end !== null && end > start ? `${formatDuration(end - start)} · ${rows}` : rows;
  return stream.status === "incident" && last === stream.rows - 1 ? `${length}, ongoing` : length;
}

function incidentCause({ first, note }) {
  return note || (first === 0 ? "Under way at the first row" : "No cause given");
}

/** The fields that a cause names as whole words. Longer names go first, so "disk read" does not name "disk". */
function namedFields(cause, fields) {
  const named = new Set();
  for (const field of [...fields].sort((a, b) => b.name.length - a.name.length)) {
    const literal = field.name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    const rest = cause.replace(new RegExp(`(?<![\\p{L}\\p{N}_])${literal}(?![\\p{L}\\p{N}_])`, "gu"), "\n");
    if (field.name && rest !== cause) {
      named.add(field);
      cause = rest;
    }
  }
  return named;
}

class StreamView {
  /** `score` is the stream's loaded score series. `onChoose` hears of a click on an incident. */
  constructor(stream, score, onChoose) {
    this.stream = stream;
    this.axes = { Rows: new RowAxis(score) };
    if (stream.end > stream.start && stream.start !== null) this.axes.Time = new TimeAxis(score, stream.start);
    const isOrderly = stream.advancingRows >= SHARE_OF_ORDERLY_TIMES * stream.rows && this.axes.Time?.step >= 1;
    this.firstAxis = isOrderly ? "Time" : "Rows";
    this.chosen = { spans: [], fill: "chosen-wash", edge: "chosen-edge" };
    this.shaded = { spans: stream.incidents, fill: "alarm-wash", edge: "alarm-edge" };
    const bands = [{ spans: stream.learning, fill: "muted-wash" }, this.shaded, this.chosen];
    this.charts = new LinkedCharts(this.axes[this.firstAxis], bands);
    const body = element("div.split", {}, this.chartCard(), this.incidentCard(onChoose));
    this.node = element("div.view", {}, this.heading(), this.tiles(), this.notice(), body);
  }

  heading() {
    const back = DATA.streams.length > 1 && element("a", { href: "#" }, "← All streams");
    const status = [element("span.muted", {}, "last status"), statusBadge(this.stream.status)];
    return element("div.bar", {}, back, element("h2.grow", {}, this.stream.name), ...status);
  }

  tiles() {
    const { incidentCount, incidents, peak, rows, fields, start, end } = this.stream;
    const latest = incidents.reduce((a, b) => (b.first > a.first ? b : a), incidents[0]);
    const isComplete = incidents.length === incidentCount;
    const lastStart = latest && isComplete ? `latest: ${incidentStart(latest)}` : "";
    return element(
      "div.tiles",
      {},
      tile("Incidents", formatCount(incidentCount), lastStart, incidentCount > 0),
      tile("Peak score", peak.toFixed(2), DATA.threshold === null ? "" : `alert level ${DATA.threshold}`),
      tile("Rows", formatCount(rows), plural(fields.length, "field")),
      start !== null && tile("Period", formatDuration(end - start), `${formatTime(start)} to ${formatTime(end)}`),
    );
  }

  notice() {
    const { rows, status } = this.stream;
    if (rows === 0) return element("p.notice", {}, "This stream had no rows.");
    const text = "The detector was still learning when this stream ended, so a lack of alerts says little.";
    return status === "learning" && element("p.notice", {}, text);
  }

  chartCard() {
    const { fields, score, incidents, bucket } = this.stream;
    const scoreOptions = { height: 130, tint: "score", format: ".3f", limits: [0, 1], rule: DATA.threshold, marks: incidents };
    const scorePanel = this.charts.add("Anomaly score", score, scoreOptions);
    const room = Math.min(Math.max(innerHeight - 490, 220), 440); // what the heading and the score leave
    const height = Math.max(Math.round(room / fields.length), 125);
    this.panels = new Map(fields.map((field) => [field, this.charts.add(field.name, field.points, { height })]));
    this.fieldList = element("div.fields", {}, ...this.panels.values());
    const thinning = ` Away from the strongest incidents, lines join the lowest and highest of every ${formatCount(bucket)} rows.`;
    const hint = `Drag across a chart to zoom; double-click to show all.${bucket > 1 ? thinning : ""}`;
    const pinned = element("div.pinned", {}, this.toolbar(), scorePanel);
    return (this.card = element("div.card", {}, pinned, this.fieldList, element("p.muted.footnote", {}, hint)));
  }

  toolbar() {
    const showFields = (matches) => this.panels.forEach((panel, field) => (panel.hidden = !matches(field.name)));
    return element(
      "div.bar",
      {},
      this.charts.controls(),
      "Time" in this.axes && choice(["Time", "Rows"], this.firstAxis, (name) => this.charts.setAxis(this.axes[name])),
      this.stream.fields.length > 4 && searchBox("Find a field", showFields),
      element("span.grow"),
      element("span.muted.key.learning", {}, "learning"),
      element("span.muted.key.incident", {}, "incident"),
    );
  }

  incidentCard(onChoose) {
    const { incidents, incidentCount } = this.stream;
    const story = (incident) => {
      const when = element("div.muted", {}, `${incidentStart(incident)} · ${incidentLength(incident)}`);
      return element("div", {}, incidentCause(incident), when);
    };
    const columns = [
      { title: "Rank", kind: "number", key: (each) => each.rank, cell: (each) => each.rank },
      { title: "Cause and start", kind: "text", key: (each) => each.first, cell: story },
      { title: "Peak", kind: "number", descending: true, key: (each) => each.peak, cell: (each) => each.peak.toFixed(2) },
    ];
    this.table = new Table({ columns, items: incidents, sortedBy: "Rank", onChoose, emptyText: "No incidents." });
    const part = `the ${formatCount(incidents.length)} strongest of ${formatCount(incidentCount)} are listed and shaded`;
    const hint = incidents.length < incidentCount ? part : incidents.length > 0 && "click one to zoom to it";
    const title = element("div.bar", {}, element("h2", {}, "Incidents"), element("span.muted", {}, hint));
    return element("aside.card.side", {}, title, this.table.node);
  }

  /** Zoom to an incident and put the fields in its cause first; with none, show the whole stream. */
  show(incident) {
    const { axis } = this.charts;
    this.chosen.spans = incident ? [incident] : [];
    this.shaded.spans = this.stream.incidents.filter((each) => each !== incident);
    this.table.highlight(incident);
    this.putFirst(namedFields(incident?.note ?? "", this.stream.fields.length > 1 ? this.stream.fields : []));
    if (!incident) return this.charts.zoom(axis.extent);
    const [from, to] = [axis.place(incident.first, incident.start), axis.place(incident.last, incident.end)];
    const margin = Math.max(ROWS_OF_CONTEXT * axis.step, (to - from) / 2);
    this.charts.zoom([from - margin, to + margin]);
    const { top } = this.card.getBoundingClientRect();
    if (top < 0 || top > innerHeight / 2) this.card.scrollIntoView();
  }

  putFirst(named) {
    const fields = [...this.stream.fields].sort((a, b) => named.has(b) - named.has(a));
    this.panels.forEach((panel, field) => panel.classList.toggle("marked", named.has(field)));
    this.fieldList.append(...fields.map((field) => this.panels.get(field)));
  }
}
