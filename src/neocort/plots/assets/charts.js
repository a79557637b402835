// Charts that zoom together. Each has its own scale, and is drawn only while it is on screen.

const PLOTLY_SETTINGS = { displayModeBar: false, doubleClick: false, showTips: false, showAxisRangeEntryBoxes: false };
const SMALLEST_RANGE = 4; // rows or milliseconds
const MOST_MARKERS = 120;
const MOST_OUTLINES = 40;

class LinkedCharts {
  /** `bands` are shaded on every chart: [{spans: [{first, last, start, end}], fill, edge}], colours by CSS name. */
  constructor(axis, bands, showTime = formatTime) {
    Object.assign(this, { axis, bands, showTime, range: axis.extent, panels: [] });
    const panelOf = (entry) => this.panels.find((panel) => panel.plot === entry.target);
    const notice = (entries) => {
      for (const entry of entries) panelOf(entry).isVisible = entry.isIntersecting;
      this.drawStale();
    };
    this.visibility = new IntersectionObserver(notice, { rootMargin: "100px" });
    this.listening = new AbortController();
    const { signal } = this.listening;
    addEventListener("resize", () => this.redraw(), { signal });
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.redraw(), { signal });
  }

  /** Add a chart and return its element. Options: height, tint, format, limits, rule (a level), marks (spans to flag). */
  add(title, points, options) {
    const plot = element("div.plot", { style: `height: ${options.height}px` });
    this.panels.push({ plot, points, tint: "line", format: ",.12~g", isStale: true, ...options });
    this.visibility.observe(plot);
    return element("section.panel", {}, element("h3", {}, title), plot);
  }

  /** Buttons to move, zoom and reset. */
  controls() {
    const button = (label, title, onclick) => element("button", { title, "aria-label": title, onclick }, label);
    return element(
      "span.group",
      {},
      button("←", "Earlier", () => this.move(-0.5, 1)),
      button("−", "Zoom out", () => this.move(0, 3)),
      button("+", "Zoom in", () => this.move(0, 1 / 3)),
      button("→", "Later", () => this.move(0.5, 1)),
      button("Show all", "Show all", () => this.zoom(this.axis.extent)),
    );
  }

  move(shift, scale) {
    const [from, to] = this.range;
    const [middle, half] = [(from + to) / 2 + shift * (to - from), (scale * (to - from)) / 2];
    this.zoom([middle - half, middle + half]);
  }

  /** Show a range, moved if need be to lie within the data. */
  zoom([from, to]) {
    const [start, end] = this.axis.extent;
    const width = Math.min(Math.max(to - from, SMALLEST_RANGE), end - start);
    const left = Math.max(Math.min(from, end - width), start);
    this.range = [left, left + width];
    this.axis.follow?.(this.range);
    this.redraw();
  }

  setAxis(axis) {
    const isWhole = this.range[1] - this.range[0] >= this.axis.extent[1] - this.axis.extent[0];
    const rows = this.range.map((position) => this.axis.rowAt(position));
    this.axis = axis;
    this.zoom(isWhole ? axis.extent : rows.map((row) => axis.place(row)));
  }

  redraw() {
    for (const panel of this.panels) panel.isStale = true;
    this.drawStale();
  }

  drawStale() {
    for (const panel of this.panels) if (panel.isStale && panel.isVisible) this.draw(panel);
  }

  close() {
    this.listening.abort();
    this.visibility.disconnect();
    for (const panel of this.panels) Plotly.purge(panel.plot);
  }

  load({ points }) {
    return loadSeries(points);
  }

  async draw(panel) {
    panel.isStale = false;
    const series = await (panel.loading ??= this.load(panel));
    if (this.listening.signal.aborted) return;
    if (panel.axis !== this.axis) Object.assign(panel, { axis: this.axis, positions: this.axis.positions(series) });
    const isNew = !panel.plot.data;
    const traces = [...this.bands.map((band) => this.shading(band)), ...this.lines(panel, series), this.flags(panel)];
    Plotly.react(panel.plot, traces, this.layout(panel), PLOTLY_SETTINGS);
    if (!isNew) return;
    // The browser counts the clicks. Plotly times them as it handles them, and so misses a pair when it is busy.
    const showAll = () => this.zoom(this.axis.extent);
    panel.plot.addEventListener("mousedown", ({ detail }) => detail === 2 && addEventListener("mouseup", showAll, { once: true }), true);
    panel.plot.on("plotly_relayout", () => this.zoom(panel.plot.layout.xaxis.range.map(this.axis.fromPlotly)));
  }

  /** One trace for all of a band's spans: Plotly's shapes are slow by the hundred. */
  shading({ spans, fill, edge }) {
    const { axis, range } = this;
    const [x, y] = [[], []];
    for (const span of spans) {
      const left = axis.place(span.first, span.start) - axis.step / 2;
      const right = axis.place(span.last, span.end) + axis.step / 2;
      if (right < range[0] || left > range[1]) continue;
      x.push(...[left, left, right, right, left].map(axis.toPlotly), null);
      y.push(-1, 2, 2, -1, -1, null);
    }
    const isCrowded = x.length > 6 * MOST_OUTLINES;
    const line = { width: edge ? 1 : 0, color: colour(edge && !isCrowded ? edge : fill) };
    return { x, y, mode: "lines", fill: "toself", fillcolor: colour(fill), line, hoverinfo: "skip" };
  }

  visible({ plot, positions }, { values }) {
    return visiblePoints(positions, values, this.range, Math.max(plot.clientWidth - 80, 100));
  }

  /** What hovering says of a point, under its value. */
  describe({ rows, times }, i) {
    return `${Number.isNaN(times[i]) ? "" : `${this.showTime(times[i])} · `}row ${formatCount(rows[i] + 1)}`;
  }

  /** The line, and dots where there is room or where a point stands alone between gaps. */
  lines(panel, series) {
    const [{ positions, tint, format }, { values }] = [panel, series];
    const points = this.visible(panel, series);
    const isGap = (i) => !Number.isFinite(values[i]);
    const dots = points.filter((_, n) => points.length <= MOST_MARKERS || (isGap(points[n - 1]) && isGap(points[n + 1])));
    const trace = (indices) => ({
      x: indices.map((i) => this.axis.toPlotly(positions[i])),
      y: indices.map((i) => (isGap(i) ? null : values[i])),
      yaxis: "y2",
    });
    const text = points.map((i) => this.describe(series, i));
    const hover = { text, hovertemplate: `<b>%{y:${format}}</b><br>%{text}<extra></extra>` };
    return [
      { ...trace(points), ...hover, mode: "lines", line: { color: colour(tint), width: 1.2 } },
      { ...trace(dots), mode: "markers", marker: { color: colour(tint), size: 4 }, hoverinfo: "skip" },
    ];
  }

  flags({ marks = [] }) {
    const x = marks.map(({ first, start }) => this.axis.toPlotly(this.axis.place(first, start)));
    const marker = { symbol: "triangle-down", size: 8, color: colour("alarm") };
    return { x, y: x.map(() => 0.95), mode: "markers", marker, hoverinfo: "skip" };
  }

  layout({ plot, height, limits, rule, range: fitted }) {
    const grid = { gridcolor: colour("rule"), zeroline: false, automargin: false, ticklabelstandoff: 3 };
    const free = { tickmode: "auto", nticks: 6, ...(fitted && { range: fitted }) };
    const scale = limits ? { range: [limits[0] - 0.03, limits[1] + 0.15], tickmode: "linear", dtick: 0.5 } : free;
    const dashes = { color: colour("alarm"), width: 1, dash: "dot" };
    const level = { type: "line", xref: "paper", x0: 0, x1: 1, yref: "y2", y0: rule, y1: rule, line: dashes };
    const range = this.range.map(this.axis.toPlotly);
    return {
      width: plot.clientWidth,
      height,
      margin: { l: 64, r: 16, t: 6, b: this.axis.layout.type === "date" ? 38 : 24 },
      font: { family: getComputedStyle(plot).fontFamily, size: 11, color: colour("muted") },
      paper_bgcolor: "rgba(0,0,0,0)",
      plot_bgcolor: "rgba(0,0,0,0)",
      showlegend: false,
      hovermode: "x",
      hoverlabel: { bgcolor: colour("card"), bordercolor: colour("rule"), font: { color: colour("text") } },
      xaxis: { ...grid, ...this.axis.layout, range, tickangle: 0, linecolor: colour("rule"), showline: true },
      yaxis: { range: [0, 1], visible: false, fixedrange: true },
      yaxis2: { ...grid, ...scale, overlaying: "y", fixedrange: true, exponentformat: "SI" },
      shapes: Number.isFinite(rule) ? [level] : [],
    };
  }
}
