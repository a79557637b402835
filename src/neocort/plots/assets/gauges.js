// The flat pictures of `inspect`: traces along rows, and grids of bits.

const formatValue = (value) =>
  Math.abs(value) >= 1e9 || (value && Math.abs(value) < 1e-3)
    ? value.toExponential(3)
    : value.toLocaleString("en", { maximumSignificantDigits: 6 });

const TRACE_ROWS = 200;

/** Change a node's text only if it differs, so that playing lays out no more than it must. */
function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

const legendKey = (tint, label) => element("span.key.tinted", { style: `--tint: var(--${tint})` }, label);

/** The rows of a window that a trace shows round this one. */
function rowsAround({ first, length }, row) {
  const from = Math.max(Math.min(row - TRACE_ROWS / 2, first + length - TRACE_ROWS), first);
  return [from, Math.min(from + TRACE_ROWS, first + length)];
}

/** A function from a value to its height, which is `bottom` for the low end of a range and `top` for the high. NaN stays so. */
function scaleOf([low, high], top, bottom) {
  return (value) => bottom - (high > low ? (value / 2 - low / 2) / (high / 2 - low / 2) : 0.5 + 0 * value) * (bottom - top);
}

/** The least and the greatest finite value. */
function extent(values) {
  const finite = values.filter(Number.isFinite);
  return finite.length ? [finite.reduce((a, b) => Math.min(a, b)), finite.reduce((a, b) => Math.max(a, b))] : [0, 0];
}

/** Lines over a range of rows, with the incidents behind them. Pressing or dragging on it seeks. */
class Trace {
  constructor(className, label, seek) {
    this.canvas = element(`canvas.trace.${className}`, { role: "img", "aria-label": label });
    const onPointer = (event) => {
      if (event.type === "pointerdown") {
        this.grip = this.range; // a trace scrolls as the row moves, but not under the pointer
        this.canvas.setPointerCapture(event.pointerId);
      }
      if (!this.canvas.hasPointerCapture(event.pointerId)) return;
      const [from, to] = this.grip;
      seek(Math.floor(from + (event.offsetX / this.canvas.clientWidth) * (to - from)));
    };
    for (const type of ["pointerdown", "pointermove"]) this.canvas.addEventListener(type, onPointer);
  }

  /** Start a picture of the rows from `from` up to `to`. */
  begin(from, to) {
    Object.assign(this, prepare(this.canvas), { range: [from, to] });
    this.wash(0, DATA.learning, "muted-wash");
    for (const { first, last } of DATA.incidents)
      if (last >= from && first < to) this.wash(first, last + 1, "alarm-wash");
  }

  x = (row) => ((row - this.range[0]) / (this.range[1] - this.range[0])) * this.width;

  wash(from, to, tint, top = 0, height = this.height) {
    this.context.fillStyle = palette[tint];
    if (to > from) this.context.fillRect(this.x(from), top, Math.max(this.x(to) - this.x(from), 2), height);
  }

  /** Draw values between two heights, given as shares from the top. Returns the height of a value. */
  line(rows, values, range, tint, [top, bottom] = [0.06, 0.94], lineWidth = 1.2) {
    const { context } = this;
    const y = scaleOf(range, top * this.height, bottom * this.height);
    context.beginPath();
    let isJoined = false;
    for (const i of visiblePoints(rows, values, this.range, this.width)) {
      const point = [this.x(rows[i] + 0.5), y(values[i])];
      if (Number.isFinite(values[i]) && !isJoined) context.moveTo(point[0] - 0.6, point[1]);
      if ((isJoined = Number.isFinite(values[i]))) context.lineTo(...point);
    }
    Object.assign(context, { strokeStyle: palette[tint], lineWidth, lineJoin: "round", lineCap: "round" });
    context.stroke();
    return y;
  }

  limit(y, level = DATA.threshold) {
    this.context.fillStyle = palette.alarm;
    for (let x = 0; x < this.width && level; x += 7) this.context.fillRect(x, y(level), 3, 0.7);
  }

  cursor(row, y) {
    const { context } = this;
    context.fillStyle = palette.text;
    context.fillRect(this.x(row + 0.5) - 0.5, 0, 1, this.height);
    context.beginPath();
    context.arc(this.x(row + 0.5), y, 3, 0, 2 * Math.PI);
    context.fill();
  }
}

/** The whole stream, with the recorded windows marked. It is drawn once, and only its cursor moves. */
class Overview extends Trace {
  mark = element("div.cursor");

  draw({ score, values }, windows, row) {
    this.mark.style.left = `${(100 * (row + 0.5)) / DATA.rows}%`;
    const drawn = [this.canvas.clientWidth, devicePixelRatio, palette.card].join();
    if (drawn === this.drawn) return;
    this.drawn = drawn;
    this.begin(0, DATA.rows);
    for (const { first, length } of windows) this.wash(first, first + length, "chosen-edge", this.height - 4, 4);
    if (values) this.line(values.rows, values.values, extent(values.values), "line", [0.05, 0.58]);
    this.limit(this.line(score.rows, score.values, [0, 1], "score", [values ? 0.62 : 0.05, 0.9]));
  }
}

/** Bits in rows of `across`, in a box at `left` and `top`. `tints` maps a bit to its colour's name. */
function drawBits(context, [left, top, width, height], size, across, tints) {
  const [wide, tall] = [width / across, height / Math.ceil(size / across)];
  const gap = Math.min(wide, tall) >= 4 ? 1 : 0;
  const [rows, rest] = [Math.floor(size / across), size % across];
  context.fillStyle = palette["muted-wash"];
  context.fillRect(left, top, width, rows * tall);
  context.fillRect(left, top + rows * tall, rest * wide, tall);
  context.fillStyle = palette.card;
  for (let i = 1; gap && i <= across; i++) context.fillRect(Math.round(left + i * wide) - 1, top, 1, height);
  for (let i = 1; gap && i <= rows; i++) context.fillRect(left, Math.round(top + i * tall) - 1, width, 1);
  for (const [bit, tint] of tints) {
    const [column, row] = [bit % across, Math.floor(bit / across)];
    const [x, y, right, bottom] = [
      left + column * wide,
      top + row * tall,
      left + (column + 1) * wide,
      top + (row + 1) * tall,
    ].map(Math.round);
    context.fillStyle = palette[tint];
    context.fillRect(x, y, Math.max(right - x - gap, 1.5), Math.max(bottom - y - gap, 1.5));
  }
}

/** How many of `size` squares stand in a row of a box. */
const squaresAcross = (size, width, height) => Math.min(Math.ceil(Math.sqrt((size * width) / height)), size);

/** Each encoder's bits beside its name. */
function drawEncoding(canvas, scene) {
  const { context, width, height } = prepare(canvas);
  const { encoders } = scene.region;
  const tints = Array.from(scene.now?.bits ?? [], (bit) => [bit, "input"]);
  const total = encoders.reduce((sum, [, size]) => sum + size, 0);
  const [left, gap] = [encoders.length > 1 ? 72 : 0, 6];
  const room = height - gap * (encoders.length - 1);
  const across = Math.max(squaresAcross(total, width - left, room), encoders[1]?.[1] ?? 0);
  const lines = encoders.reduce((sum, [, size]) => sum + Math.ceil(size / across), 0);
  let [first, top] = [0, 0];
  for (const [name, size] of encoders) {
    const tall = (room * Math.ceil(size / across)) / lines;
    const own = tints
      .filter(([bit]) => bit >= first && bit < first + size)
      .map(([bit, tint]) => [bit - first, tint]);
    drawBits(context, [left, top, width - left, tall], size, across, own);
    Object.assign(context, { fillStyle: palette.muted, font: "10.5px system-ui, sans-serif", textBaseline: "middle" });
    if (left) context.fillText(name, 0, Math.min(top + tall / 2, height - 6), left - 5);
    [first, top] = [first + size, top + tall + gap];
  }
}

function drawColumns(canvas, { region, columns }) {
  const { context, width, height } = prepare(canvas);
  const across = region.columns <= 64 ? region.columns : squaresAcross(region.columns, width, height);
  drawBits(context, [0, 0, width, height], region.columns, across, columns);
}
