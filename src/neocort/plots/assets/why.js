// The view of the default detector: what it expected of one field, and the evidence against each limit.

const EVIDENCE_LIMIT = 0.5; // Evidence is drawn as e / (1 + e), like the score, so the limit is half way up.
const BAND_ROOM = 0.15; // of the lines' range: a band that reaches further is cut off
const CHART_MARGINS = [0.05, 0.9];

/** A field's values against what was expected, its band, and the baseline with its range. */
class ExpectationChart extends Trace {
  draw(field, span, row, unit) {
    const [{ first, rows }, [from, to], at] = [span, rowsAround(span, row), row - span.first];
    const { is_counter } = field.columns;
    const own = (name) => field.columns[name].map((number, i) => (is_counter[i] === is_counter[at] ? number : NaN));
    const lines = Object.fromEntries(["value", "expected", "lower", "upper", "baseline", "low", "high"].map((name) => [name, own(name)]));
    const extentOf = (...names) => extent(names.flatMap((name) => [...lines[name].subarray(from - first, to - first)]));
    const [[low, high], [lowest, highest]] = [extentOf("value", "expected", "baseline"), extentOf(...Object.keys(lines))];
    const room = high > low ? BAND_ROOM * high - BAND_ROOM * low : Infinity;
    const range = [Math.max(lowest, low - room), Math.min(highest, high + room)];
    this.begin(from, to);
    const y = scaleOf(range, ...CHART_MARGINS.map((share) => share * this.height));
    this.ribbon(rows, lines.low, lines.high, y, "chosen-wash");
    this.ribbon(rows, lines.lower, lines.upper, y, "band");
    this.line(rows, lines.baseline, range, "chosen-edge", CHART_MARGINS, 1);
    this.line(rows, lines.expected, range, "expected", CHART_MARGINS);
    this.line(rows, lines.value, range, "line", CHART_MARGINS, 1.8);
    this.cursor(row, y(lines.value[at]));
    this.label(span, [from, to - 1]);
    return range.map((value) => unit.format(value));
  }

  ribbon(rows, lows, highs, y, tint) {
    const { context } = this;
    context.beginPath();
    for (let i = 1; i < rows.length; i++) {
      const corners = [[i - 1, lows], [i, lows], [i, highs], [i - 1, highs]];
      const points = corners.map(([at, side]) => [this.x(rows[at] + 0.5), y(side[at])]);
      if (points.flat().every(Number.isFinite)) sketch(context, points);
    }
    context.fillStyle = palette[tint];
    context.fill();
  }

  /** The times, or else the numbers, of the first and the last row. */
  label({ first, times }, ends) {
    const { context, width, height } = this;
    Object.assign(context, { fillStyle: palette.muted, font: "10.5px system-ui, sans-serif", textBaseline: "bottom" });
    ends.forEach((row, side) => {
      const time = times[row - first];
      context.textAlign = side ? "right" : "left";
      context.fillText(Number.isFinite(time) ? formatTime(time + offsetAt(DATA, time)) : rowName(row), side * width, height, width / 2 - 4);
    });
  }
}

/** One error's evidence along the rows, against its limit. */
class EvidenceStrip extends Trace {
  constructor({ label, about }, place, seek) {
    super("strip", `${label}: its evidence`, seek);
    Object.assign(this, { place, figure: element("b") });
    const title = `${label} measures ${about}.`;
    this.node = element("div.lane.error", { title }, element("span.name", {}, element("span", {}, label), this.figure), this.canvas);
    this.node.hidden = place === DATA.detector.partnerError && DATA.fieldCount < 2;
  }

  draw(field, span, row, reading) {
    const [[from, to], count] = [rowsAround(span, row), reading.evidence.length];
    this.begin(from, to);
    const y = (share) => this.height * (1 - share);
    for (let at = from; at < to; at++) {
      const size = Math.abs(field.columns.evidence[(at - span.first) * count + this.place]) / 100;
      const top = y(1 - 1 / (1 + size));
      this.context.globalAlpha = size >= 1 ? 1 : 0.45;
      if (size) this.wash(at, at + 1, size >= 1 ? "alarm" : "score", top, this.height - top);
    }
    this.context.globalAlpha = 1;
    this.limit(y, EVIDENCE_LIMIT);
    this.cursor(row, NaN);
    const evidence = reading.evidence[this.place];
    const side = DATA.detector.errors[this.place].isSigned && evidence ? (evidence > 0 ? "↑" : "↓") : "";
    setText(this.figure, `${side}${formatEvidence(evidence)}`);
    this.node.classList.toggle("fired", reading.reason === this.place);
    this.node.classList.toggle("over", Math.abs(evidence) >= 1);
  }
}

class WhyView {
  texts = {};
  shown = new Map(); // by window, once another field than its first has been chosen

  constructor(inspector) {
    this.inspector = inspector;
    this.chart = new ExpectationChart("expectation", "The values and what was expected", inspector.seek);
    this.strips = DATA.detector.errors.map((error, place) => new EvidenceStrip(error, place, inspector.seek));
    this.regions = DATA.detector.regions.map((_, number) => new RegionPanel(number, inspector.redraw));
    const side = element("div.gauges", {}, this.buildPredictors(), ...this.regions.map(({ node }) => node));
    this.node = element("div.why", {}, this.buildAnswer(), this.buildCharts(), side);
  }

  text(name, selector) {
    return (this.texts[name] = element(selector, { "data-text": name }));
  }

  buildAnswer() {
    this.fields = element("div.fields");
    this.text("worst", "button.worst").addEventListener("click", () => this.goToWorst());
    const words = [this.text("status", "span.badge"), this.text("cause", "h2"), this.text("incident", "span.muted")];
    const heading = element("div.bar", {}, ...words, this.texts.worst);
    return element("section.card.answer", {}, heading, this.text("reason", "p"), this.fields);
  }

  buildCharts() {
    const keys = { line: "value", expected: "expected", band: "its band", "chosen-edge": "baseline", "chosen-wash": "its range" };
    const legend = element("span.keys.muted", {}, ...Object.entries(keys).map(([tint, label]) => legendKey(tint, label)));
    const scale = element("span.scale.muted", {}, this.text("highest", "span"), this.text("lowest", "span"));
    const note = "as a multiple of each limit, which is the dotted line. A dash is not measured on this row.";
    return element(
      "section.card.charts",
      {},
      element("div.bar", {}, this.text("field", "h3"), element("span.grow"), legend),
      this.text("value", "p.said"),
      element("div.lane.values", {}, scale, element("div.space", {}, this.chart.canvas)),
      element("div.bar", {}, element("h3", {}, "Evidence"), element("span.muted", {}, note)),
      ...this.strips.map(({ node }) => node),
    );
  }

  buildPredictors() {
    this.predictors = DATA.detector.predictors.map(([, title]) => {
      const [name, value, bar, share] = ["span.name", "span.number", "i", "span.number"].map((selector) => element(selector));
      return { name, value, bar, share, node: element("div.predictor", { title }, name, value, element("span.share", {}, bar), share) };
    });
    const heading = element("header", {}, element("h3", {}, "Predictors"), element("span.muted", {}, "each one's guess, and its say"));
    return element("section.card.gauge", {}, heading, ...this.predictors.map(({ node }) => node), this.text("trust", "p.muted"));
  }

  choose(cell) {
    for (const region of this.regions) region.cell = cell;
    this.inspector.redraw();
  }

  showField(span, field) {
    this.shown.set(span, field);
    this.inspector.redraw();
  }

  /** The worst field need not be the one that raised the alert. */
  goToWorst() {
    const { inspector, incident } = this;
    inspector.seek(incident.worst);
    const field = inspector.span.fields.find(({ name }) => name === incident.fields[0]);
    if (field) this.showField(inspector.span, field);
  }

  /** Show the field that the cause of a row's alert names first. */
  followAlert(span, row) {
    const cause = incidentAt(row)?.cause ?? "";
    const field = span.fields.find(({ name }) => cause.startsWith(`${name}: `) || cause.startsWith(`rate of ${name}: `));
    if (field) this.showField(span, field);
  }

  draw(span, row) {
    const field = this.shown.get(span) ?? span.fields[0];
    const [reading, status] = [readingAt(field, span, row), STATUSES[span.status[row - span.first]]];
    const [incident, unit] = [incidentAt(row, field.name), new Unit(reading, span.times.some(Number.isFinite))];
    const isAlert = incident?.first === row && !incident.earlier;
    const calm = { learning: "Still learning", normal: "No incident on this row", incident: "Waiting to be sure of recovery" };
    this.write({
      status: isAlert ? "alert" : status,
      cause: incident?.cause ?? calm[status],
      incident: incident ? aboutIncident(incident, row) : "",
      worst: incident ? `Worst on ${rowName(incident.worst)}${DATA.fieldCount > 1 ? `, in ${incident.fields[0]}` : ""}` : "",
      reason: aboutEvidence(field, reading, incident, span),
      field: reading.is_counter ? `Rate of ${field.name}` : field.name,
      value: aboutValue(reading, unit),
      trust: aboutTrust(reading),
    });
    this.texts.status.className = `badge ${status}`;
    this.incident = incident;
    this.texts.worst.hidden = !incident || incident.worst === row;
    this.texts.worst.disabled = !this.inspector.rows.includes(incident?.worst);
    this.drawFields(span, row, field);
    this.drawPredictors(field, reading, unit);
    for (const region of this.regions) region.draw(field, span, row, unit);
    const [lowest, highest] = this.chart.draw(field, span, row, unit);
    this.write({ lowest, highest });
    for (const strip of this.strips) strip.draw(field, span, row, reading);
  }

  write(texts) {
    for (const [name, text] of Object.entries(texts)) setText(this.texts[name], text);
  }

  /** A button for each field that the window has. Those in an incident are marked. */
  drawFields(span, row, shown) {
    this.fields.hidden = DATA.fieldCount < 2;
    if (this.listed !== span) {
      const button = (field) => element("button", { title: field.name, onclick: () => this.showField(span, field) }, field.name);
      const label = span.fields.length < DATA.fieldCount ? `${span.fields.length} of ${plural(DATA.fieldCount, "field")}` : "Fields";
      this.buttons = span.fields.map(button);
      this.fields.replaceChildren(element("span.muted", {}, label), ...this.buttons);
      this.listed = span;
    }
    span.fields.forEach((field, place) => {
      this.buttons[place].setAttribute("aria-pressed", field === shown);
      this.buttons[place].classList.toggle("faulty", field.columns.reason[row - span.first] >= 0);
    });
  }

  drawPredictors(field, { predictions, shares, partner }, unit) {
    const { predictors, partnerPredictor } = DATA.detector;
    this.predictors.forEach(({ node, name, value, bar, share }, place) => {
      const isPartner = place === partnerPredictor;
      setText(name, isPartner && partner >= 0 ? `Partner: ${field.partners[partner]}` : predictors[place][0]);
      setText(value, unit.format(predictions[place]));
      setText(share, Number.isFinite(predictions[place]) ? `${Math.round(100 * shares[place])}%` : "");
      bar.style.width = `${100 * (shares[place] || 0)}%`;
      node.hidden = isPartner && DATA.fieldCount < 2;
      node.classList.toggle("trusted", shares[place] > 0.5);
    });
  }
}
