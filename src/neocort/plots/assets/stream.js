// One stream of a detection report: its score, its fields and its incidents.

const ROWS_OF_CONTEXT = 100;
const SHARE_OF_ORDERLY_TIMES = 0.8;

function statusBadge(status) {
  return element(`span.badge.${status}`, {}, status);
}

class StreamView {
  /** `score` is the stream's loaded score series. `onChoose` hears of a click on an incident. */
  constructor(stream, score, onChoose) {
    this.stream = stream;
    this.axes = { Rows: new RowAxis(score) };
    if (stream.end > stream.start && stream.start !== null) this.axes.Time = new LocalTimeAxis(score, stream);
    const isOrderly = stream.advancingRows >= SHARE_OF_ORDERLY_TIMES * stream.rows && this.axes.Time?.step >= 1;
    this.firstAxis = isOrderly ? "Time" : "Rows";
    this.chosen = { spans: [], fill: "chosen-wash", edge: "chosen-edge" };
    this.shaded = { spans: stream.incidents, fill: "alarm-wash", edge: "alarm-edge" };
    const bands = [{ spans: stream.learning, fill: "muted-wash" }, this.shaded, this.chosen];
    this.charts = new BandCharts(this.axes[this.firstAxis], bands, (time) => localTime(stream, time));
    const body = element("div.split", {}, this.chartCard(), this.incidentCard(onChoose));
    this.node = element("div.view", {}, this.heading(), this.tiles(), this.notice(), body);
  }

  heading() {
    const back = DATA.streams.length > 1 && element("a", { href: "#" }, "← All streams");
    const status = [element("span.muted", {}, "last status"), statusBadge(this.stream.status)];
    return element("div.bar", {}, back, element("h2.grow", {}, this.stream.name), ...status);
  }

  tiles() {
    const { incidentCount, incidents, peak, rows, fields, start, end, step, zone } = this.stream;
    const latest = incidents.reduce((a, b) => (b.first > a.first ? b : a), incidents[0]);
    const moment = (time) => element("span.unbroken", {}, localTime(this.stream, time));
    const isComplete = incidents.length === incidentCount;
    const lastStart = latest && isComplete ? `latest: ${incidentStart(latest)}` : "";
    return element(
      "div.tiles",
      {},
      tile("Incidents", formatCount(incidentCount), lastStart, incidentCount > 0),
      "severity" in (incidents[0] ?? {})
        ? tile("Worst severity", formatGravity(incidents[0]), incidentStart(incidents[0]))
        : tile("Peak score", peak.toFixed(2), DATA.threshold === null ? "" : `alert level ${DATA.threshold}`),
      tile("Rows", formatCount(rows), plural(fields.length, "field")),
      start !== null && tile("Period", formatDuration(end - start + step), element("span", {}, moment(start), " to ", moment(end))),
      start !== null && tile("Time zone", zoneName(this.stream), zone ? "times are on this clock" : "times are as written"),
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
    const marks = incidents.filter(({ earlier }) => !earlier);
    const scoreOptions = { height: 130, tint: "score", format: ".3f", limits: [0, 1], rule: DATA.threshold, marks };
    const scorePanel = this.charts.add("Anomaly score", score, scoreOptions);
    const room = Math.min(Math.max(innerHeight - 490, 220), 440); // what the heading and the score leave
    const height = Math.max(Math.round(room / fields.length), 125);
    const title = ({ name, per }) => element("span", {}, name, per && element("span.muted.unit", {}, ` rate per ${per}`));
    const panel = (field) => this.charts.add(title(field), field.points, { height, band: field.band, format: field.per ? ",.5~g" : ",.12~g" });
    this.panels = new Map(fields.map((field) => [field, panel(field)]));
    this.fieldList = element("div.fields", {}, ...this.panels.values());
    const thinning = ` Away from the gravest incidents, lines join the lowest and highest of every ${formatCount(bucket)} rows.`;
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
      this.legend(),
    );
  }

  legend() {
    const keys = [...(this.stream.fields.some(({ band }) => band) ? ["expected", "band"] : []), "learning", "incident"];
    return element("span.bar.legend", {}, ...keys.map((name) => element(`span.muted.key.${name}`, {}, name)));
  }

  incidentCard(onChoose) {
    const { incidents, incidentCount } = this.stream;
    const story = (incident) => {
      const when = element("div.muted", {}, `${incidentStart(incident)} · ${incidentLength(incident)}`);
      return incidentStory(incident, when);
    };
    const columns = [
      { title: "Rank", kind: "number", key: (each) => each.rank, cell: (each) => each.rank },
      { title: "Cause and start", kind: "text", key: (each) => each.first, cell: story },
      { title: gravityTitle(incidents), kind: "number", descending: true, key: gravity, cell: formatGravity },
    ];
    this.table = new Table({ columns, items: incidents, sortedBy: "Rank", onChoose, emptyText: "No incidents." });
    const part = `the ${formatCount(incidents.length)} gravest of ${formatCount(incidentCount)} are listed and shaded`;
    const hint = incidents.length < incidentCount ? part : incidents.length > 0 && "click one to zoom to it";
    const title = element("div.bar", {}, element("h2", {}, "Incidents"), element("span.muted", {}, hint));
    return element("aside.card.side", {}, title, this.table.node);
  }

  /** Zoom to an incident and put the fields behind it first; with none, show the whole stream. */
  show(incident) {
    const { axis } = this.charts;
    this.chosen.spans = incident ? [incident] : [];
    this.shaded.spans = this.stream.incidents.filter((each) => each !== incident);
    this.table.highlight(incident);
    this.putFirst(incident && this.stream.fields.length > 1 ? blamedFields(incident) : []);
    if (!incident) return this.charts.zoom(axis.extent);
    const [from, to] = [axis.place(incident.first, incident.start), axis.place(incident.last, incident.end)];
    const margin = Math.max(ROWS_OF_CONTEXT * axis.step, (to - from) / 2);
    this.charts.zoom([from - margin, to + margin]);
    const { top } = this.card.getBoundingClientRect();
    if (top < 0 || top > innerHeight / 2) this.card.scrollIntoView();
  }

  putFirst(blamed) {
    this.panels.forEach((panel, field) => panel.classList.toggle("marked", blamed.includes(field)));
    this.fieldList.append(...[...new Set([...blamed, ...this.stream.fields])].map((field) => this.panels.get(field)));
  }
}
