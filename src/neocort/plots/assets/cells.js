// The view of a temporal memory: its cube of cells, and the panels beside it.

class CellsView {
  cell = null;
  texts = {};

  constructor(inspector) {
    this.inspector = inspector;
    this.cube = new Cube(inspector.redraw, (cell) => this.choose(cell === this.cell ? null : cell));
    this.node = element("div.cells", {}, this.buildStage(), this.buildPanels());
  }

  text(name, selector = "span") {
    return (this.texts[name] = element(selector, { "data-text": name }));
  }

  buildStage() {
    this.keys = Object.entries(MEANINGS).map(([state, title]) => {
      const onclick = ({ currentTarget }) => {
        const isShown = this.cube.hidden.delete(state) || !this.cube.hidden.add(state);
        currentTarget.setAttribute("aria-pressed", isShown);
        this.inspector.redraw();
      };
      const attributes = {
        title: `${title}. Click to hide or show.`,
        style: `--tint: var(--${state})`,
        "aria-pressed": true,
        onclick,
      };
      return element("button.key.tinted", attributes, state, " ", this.text(state, "b"));
    });
    const tool = (label, title, onclick) => element("button", { title, "aria-label": title, onclick }, label);
    this.example = element("button", { onclick: () => this.chooseExample() });
    this.clear = element("button", { onclick: () => this.choose(null) }, "Clear");
    return element(
      "section.card.stage",
      {},
      element(
        "div.bar",
        {},
        element("h2", {}, DATA.region.name),
        element("span.grow"),
        element("span.keys", {}, ...this.keys),
      ),
      this.text("about", "p.about.muted"),
      element(
        "div.space",
        {},
        this.cube.backdrop,
        this.cube.canvas,
        element(
          "span.group.tools",
          {},
          tool("+", "Zoom in", () => this.cube.zoom(1.25)),
          tool("−", "Zoom out", () => this.cube.zoom(0.8)),
          tool("Reset", "Reset the view", () => this.cube.move(this.cube.solid.home)),
        ),
      ),
      element(
        "div.verdict",
        {},
        element("p.grow", {}, this.text("subject", "strong"), " ", this.text("reason")),
        this.clear,
        this.example,
      ),
    );
  }

  buildPanels() {
    const panel = (title, heading, ...body) =>
      element("section.card.gauge", {}, element("header", {}, element("h3", {}, title), ...heading), ...body);
    this.input = new Trace("input", "The input", this.inspector.seek);
    this.score = new Trace("score", "The score", this.inspector.seek);
    [this.encoding, this.columns] = ["encoding", "columns"].map((name) =>
      element(`canvas.${name}`, { role: "img", "aria-label": name }),
    );
    this.status = element("span.badge");
    const isDetector = DATA.threshold !== null;
    return element(
      "div.gauges",
      {},
      panel(
        "Input",
        [element("span.muted", { title: DATA.name }, DATA.name), this.text("value", "strong")],
        isDetector && this.input.canvas,
      ),
      panel("Encoding", [this.text("bits", "span.muted")], this.encoding),
      panel("Active columns", [this.text("columns", "span.muted")], this.columns),
      panel(
        isDetector ? "Detector's score" : "Raw anomaly",
        [isDetector && this.status, this.text("score", "strong")],
        this.score.canvas,
        isDetector && this.text("cause", "p.cause"),
      ),
    );
  }

  choose(cell) {
    this.cell = cell;
    this.inspector.redraw();
  }

  /** Choose a cell that has synapses to show, on the nearest row of this window that has one. */
  chooseExample() {
    const { row, span } = this.inspector;
    const examples = (at) => new Scene(DATA.region, span.film, at).examples();
    const nearest = span.rows
      .toSorted((a, b) => Math.abs(a - row) - Math.abs(b - row))
      .find((at) => examples(at).length);
    if (nearest === undefined) return;
    const cells = examples(nearest);
    this.inspector.nudge(nearest - row);
    this.choose(cells[(cells.indexOf(this.cell) + 1) % cells.length]);
  }

  draw(span, row) {
    if (!span.film) return loadFilmOf(span).then(this.inspector.redraw);
    const scene = (this.scene = new Scene(DATA.region, span.film, row));
    const chosen = this.cell === null ? null : scene.explain(this.cell);
    this.write(span, row, scene, chosen);
    this.cube.draw(scene, chosen);
    this.drawTraces(span, row);
    drawEncoding(this.encoding, scene);
    drawColumns(this.columns, scene);
  }

  drawTraces(span, row) {
    const [{ first, rows, values, score }, [from, to]] = [span, rowsAround(span, row)];
    this.score.begin(from, to);
    const y = this.score.line(rows, score, [0, 1], "score");
    this.score.limit(y);
    this.score.cursor(row, y(score[row - first]));
    if (!values.length) return;
    this.input.begin(from, to);
    this.input.cursor(
      row,
      this.input.line(rows, values, extent(values.subarray(from - first, to - first)), "line")(values[row - first]),
    );
  }

  write(span, row, scene, chosen) {
    const [at, { region, counts, now }] = [row - span.first, scene];
    const [value, status] = [span.values[at], STATUSES[span.status[at]]];
    const bits = `${formatCount(now?.bits.length ?? 0)} of ${plural(
      region.encoders.reduce((sum, [, size]) => sum + size, 0),
      "bit",
    )} on`;
    const hasExample = span.film.owner.length > 0;
    const shown =
      value === undefined
        ? !span.labels.length && plural(now?.bits.length ?? 0, "bit")
        : Number.isFinite(value)
          ? formatValue(value)
          : "missing";
    const texts = {
      value: [span.labels[at], shown].filter(Boolean).join(": "),
      score: span.score[at].toFixed(3),
      cause: incidentAt(row)?.cause ?? (status === "learning" ? "No alert is possible yet." : ""),
      bits: DATA.bucket ? `${bits}; buckets of ${formatValue(Number(DATA.bucket.toPrecision(2)))}` : bits,
      columns: `${formatCount(scene.columnCount("active"))} predicted, ${formatCount(scene.columnCount("bursting"))} burst`,
      about: aboutRegion(region, span),
      subject: chosen
        ? `${cellName(scene, chosen.cell)}${chosen.cell < scene.cells ? ` is ${chosen.state}` : ""}.`
        : aboutStep(scene, row),
      reason: chosen
        ? aboutCell(scene, chosen)
        : "Click a cell to see the cells that made it predict. Drag to turn the region.",
      ...Object.fromEntries(Object.entries(counts).map(([state, count]) => [state, formatCount(count)])),
      idle: formatCount(scene.cells - scene.states.size),
      input: formatCount(scene.inputs.length),
    };
    for (const [name, node] of Object.entries(this.texts)) setText(node, texts[name]);
    setText(this.status, status);
    setText(this.example, chosen ? "Another" : "Show me one");
    this.status.className = `badge ${status}`;
    this.keys.at(-1).hidden = !region.external.length;
    [this.clear.hidden, this.example.disabled] = [!chosen, !hasExample];
    this.columns.classList.toggle("few", region.columns <= 64);
  }
}
