// A region of the default detector's sequence memory: its window of ticks, its cells, and its predictions.

const CELL_COLUMNS = 28;
const TICK_SHARE = 0.8; // of the picture's width is the window, and the rest what is to come

class RegionPanel {
  cell = null;

  constructor(number, redraw) {
    Object.assign(this, { number, redraw, ...DATA.detector.regions[number] });
    const name = `${this.stride > 1 ? "Slow" : "Fast"} region`;
    const tick = this.stride > 1 ? `${this.stride} rows a tick` : "one row a tick";
    this.window = element("canvas.ticks", { role: "img", "aria-label": `${name}: its window of ticks` });
    this.code = element("canvas.code", { role: "img", "aria-label": `${name}: its cells`, onclick: this.onClick });
    this.said = element("p.said", { "data-text": `region${number}` });
    this.about = element("p.muted", { "data-text": `cell${number}` });
    const heading = element("header", {}, element("h3", {}, name), element("span.muted", {}, `sequence memory, ${tick}`));
    this.node = element("section.card.gauge.region", {}, heading, this.said, this.window, this.code, this.about);
  }

  onClick = ({ offsetX, offsetY }) => {
    const lines = Math.ceil(this.cells / CELL_COLUMNS);
    const [column, line] = [(offsetX / this.code.clientWidth) * CELL_COLUMNS, (offsetY / this.code.clientHeight) * lines];
    const cell = Math.floor(line) * CELL_COLUMNS + Math.floor(column);
    this.cell = cell < this.cells && cell !== this.cell ? cell : null;
    this.redraw();
  };

  draw(field, span, row, unit) {
    const ticks = field.regions[this.number];
    const number = bisect(ticks.row, row + 1) - 1;
    const tick = number < 0 ? null : entryOf(ticks, number, ticks.row.length);
    this.drawCells(tick?.cells ?? new Float64Array(this.cells));
    this.drawWindow(tick);
    setText(this.said, tick ? this.aboutTick(tick, field, span, row, unit) : "It has not had its first tick yet.");
    setText(this.about, this.aboutCells(tick?.cells ?? []));
  }

  aboutTick({ row: own, predicted, likely, latest, is_upset, has_learned }, field, span, row, { format }) {
    const seen = `${own === row ? "This tick" : own < span.first ? "Its latest tick" : `Its tick on ${rowName(own)}`} is ${format(latest)}.`;
    if (!Number.isFinite(predicted[0])) return `${seen} It has had too few ticks to predict that.`;
    if (!has_learned) return `${seen} It has learned nothing yet${is_upset ? ", and does not just after a fault, gap or job" : ""}.`;
    if (this.stride === 1 && Number.isNaN(field.columns.value[own - span.first]))
      return `${seen} That is its own prediction, since the value was missing.`;
    const guess = (place) => `${format(predicted[place])}\u00a0±\u00a0${format(likely[place])}`;
    const resting = is_upset ? " It does not learn just after a fault, gap or job." : "";
    return `${seen} A tick before, it predicted ${guess(0)}; and ${DATA.detector.horizons[1]} ticks before, ${guess(1)}.${resting}`;
  }

  aboutCells(cells) {
    const { edges, synapses } = DATA.detector;
    if (this.cell === null)
      return `${cells.filter(Boolean).length} of ${this.cells} cells are active. Click one for its inputs.`;
    const stretch = (source) => {
      if (source === edges.length - 1) return "the whole window";
      const [near, far] = [edges[source], edges[source + 1] - 1];
      return far ? `${near < far ? `${near}–${far}` : far} back` : "the latest tick";
    };
    const watched = synapses[this.cell].map(([source, isRise]) => `${isRise ? "high" : "low"} at ${stretch(source)}`);
    return `Cell ${this.cell} is ${cells[this.cell] ? "active" : "idle"}. It responds to: ${watched.join(", ")}.`;
  }

  drawCells(cells) {
    const { context, width, height } = prepare(this.code);
    const [wide, tall] = [width / CELL_COLUMNS, height / Math.ceil(this.cells / CELL_COLUMNS)];
    cells.forEach((activity, cell) => {
      const box = [(cell % CELL_COLUMNS) * wide + 0.5, Math.floor(cell / CELL_COLUMNS) * tall + 0.5, wide - 1.5, tall - 1.5];
      context.globalAlpha = activity ? Math.min(0.3 + (0.35 * activity) / DATA.detector.shades, 1) : 1;
      context.fillStyle = palette[activity ? "active" : "muted-wash"];
      context.fillRect(...box);
      Object.assign(context, { globalAlpha: 1, strokeStyle: palette.text, lineWidth: 1.5 });
      if (cell === this.cell) context.strokeRect(...box);
    });
  }

  /** The ticks, each prediction of the latest with its likely error, and what is predicted to come. */
  drawWindow(tick) {
    const { context, width, height } = prepare(this.window);
    if (!tick) return;
    const { edges, horizons, heights, synapses } = DATA.detector;
    const values = Array.from(tick.window, (share) => tick.low + (share / heights) * (tick.high - tick.low));
    const ends = horizons.map((_, place) => [-1, 1].map((side) => tick.predicted[place] + side * tick.likely[place]));
    const y = scaleOf(extent([tick.low, tick.high, ...ends.flat(), ...tick.coming]), 5, height - 16);
    const step = (TICK_SHARE * width) / values.length;
    const x = (age) => TICK_SHARE * width - (age + 0.5) * step;
    for (const [source, isRise] of synapses[this.cell] ?? []) {
      const [near, far] = source === edges.length - 1 ? [0, values.length] : edges.slice(source, source + 2);
      context.fillStyle = palette[isRise ? "chosen-wash" : "band"];
      context.fillRect(x(far - 0.5), 0, (far - near) * step, height - 13);
    }
    const dot = (age, value, tint, radius) => {
      context.beginPath();
      context.arc(x(age), y(value), radius, 0, 2 * Math.PI);
      context.fillStyle = palette[tint];
      context.fill();
    };
    context.beginPath();
    sketch(context, values.map((value, i) => [x(values.length - 1 - i), y(value)]));
    Object.assign(context, { strokeStyle: palette.line, lineWidth: 1.2, lineJoin: "round" });
    context.stroke();
    values.forEach((value, i) => dot(values.length - 1 - i, value, "line", i === values.length - 1 ? 3 : 1.5));
    context.fillStyle = palette.expected;
    ends.forEach(([low, high], place) => {
      const across = x(0) + 6 * place;
      context.globalAlpha = place ? 0.5 : 1;
      context.fillRect(across - 1, y(high), 2, y(low) - y(high));
      context.fillRect(across - 3, y(tick.predicted[place]) - 1, 6, 2);
    });
    context.globalAlpha = 1;
    horizons.forEach((ahead, place) => dot(-ahead - 0.5, tick.coming[place], "expected", 2));
    Object.assign(context, { fillStyle: palette.muted, font: "10.5px system-ui, sans-serif", textBaseline: "bottom" });
    context.fillText(`the last ${values.length} ticks`, 0, height);
    Object.assign(context, { fillStyle: palette.expected, textAlign: "right" });
    context.fillText("predicted", width, height);
    context.textAlign = "left";
  }
}
