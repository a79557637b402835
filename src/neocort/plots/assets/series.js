// Thinned series in the page: loading them, placing them on an axis, and picking the points to draw.

/** The inverse of `Series.packed` in thinning.py. */
async function loadSeries(text) {
  const numbers = await unpack(text);
  const count = numbers.length / 3;
  const [rows, times, values] = [0, 1, 2].map((part) => numbers.subarray(part * count, (part + 1) * count));
  return { rows, times, values };
}

/** The first index whose number is at least `target`. */
function bisect(sorted, target) {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle] < target) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Indices of the lowest and highest point in each of `buckets` equal slices of a range, and one beyond each end. */
function visiblePoints(positions, values, [from, to], buckets) {
  const first = Math.max(bisect(positions, from) - 1, 0);
  let last = Math.min(bisect(positions, to), positions.length - 1);
  while (last < positions.length - 1 && positions[last] <= to) last++;
  if (last - first < 2 * buckets) return Array.from({ length: last - first + 1 }, (_, i) => first + i);
  const bucketOf = (i) => Math.floor(((positions[i] - from) / (to - from)) * buckets);
  const picked = [];
  for (let i = first; i <= last; ) {
    let [lowest, highest] = [i, i];
    for (const bucket = bucketOf(i++); i <= last && bucketOf(i) === bucket; i++) {
      if (values[i] < values[lowest] || Number.isNaN(values[lowest])) lowest = i;
      if (values[i] >= values[highest] || Number.isNaN(values[highest])) highest = i;
    }
    picked.push(Math.min(lowest, highest));
    if (lowest !== highest) picked.push(Math.max(lowest, highest));
  }
  return picked;
}

/** Places points by their row, counted from 1. */
class RowAxis {
  layout = { type: "linear", tickformat: ",~f" };
  constructor({ rows }) {
    this.extent = [0.5, (rows.at(-1) ?? 0) + 1.5];
    this.step = 1;
  }
  place = (row) => row + 1;
  positions = ({ rows }) => rows.map(this.place);
  rowAt = (position) => position - 1;
  toPlotly = (position) => position;
  fromPlotly = Number;
}

/** Places points by time. A row whose time is missing or steps back is placed at the latest time before it. */
class TimeAxis {
  layout = { type: "date" };
  constructor({ rows, times }, earliest) {
    let latest = times.find(Number.isFinite) ?? earliest;
    this.rows = rows;
    this.clock = times.map((time) => (latest = time > latest ? time : latest));
    const steps = this.clock.map((time, i) => (time - this.clock[i - 1]) / (rows[i] - rows[i - 1]));
    const forward = steps.filter((step) => step > 0).sort();
    this.step = forward[forward.length >> 1] ?? 1; // the median, which a long outage leaves alone
    this.extent = [this.clock[0] - this.step / 2, latest + this.step / 2];
  }
  place(row, time) {
    const before = this.clock[Math.max(bisect(this.rows, row + 1) - 1, 0)];
    return Number.isFinite(time) && time > before ? time : before;
  }
  positions({ rows, times }) {
    let latest = -Infinity;
    return rows.map((row, i) => (latest = Math.max(latest, this.place(row, times[i]))));
  }
  rowAt = (position) => this.rows[Math.min(bisect(this.clock, position), this.rows.length - 1)];
  // Plotly would read plain numbers in the reader's time zone.
  toPlotly = (position) => new Date(position).toISOString().slice(0, -1);
  fromPlotly(text) {
    const [day, clock = "00"] = text.split(/[ T]/);
    return Date.parse(`${day}T${clock.length === 2 ? `${clock}:00` : clock}Z`);
  }
}

/** A small picture of a packed series of `rows` rows, with `spans` shaded. Without `limits` it fills its height. */
function sparkline(text, rows, { spans = [], tint = "line", limits } = {}) {
  const [width, height] = [220, 30];
  const across = (row) => 1 + (row / Math.max(rows - 1, 1)) * (width - 3);
  const shades = spans.map(({ first, last }) =>
    element("rect", { x: across(first) - 1, width: across(last) - across(first) + 2, height }),
  );
  const attributes = { viewBox: `0 0 ${width} ${height}`, style: `color: var(--${tint})`, "aria-hidden": true };
  const picture = element("svg.sparkline", attributes, ...shades);
  loadSeries(text).then((series) => {
    const points = visiblePoints(series.rows, series.values, [0, rows], width / 2);
    const known = points.map((i) => series.values[i]).filter(Number.isFinite);
    const [low, high] = limits ?? [Math.min(...known), Math.max(...known)];
    const down = (value) => 2 + (high > low ? (high - value) / (high - low) : 0.5) * (height - 4);
    const steps = points.map((i, order) => {
      if (Number.isNaN(series.values[i])) return "";
      const point = `${across(series.rows[i]).toFixed(1)} ${down(series.values[i]).toFixed(1)}`;
      return Number.isFinite(series.values[points[order - 1]]) ? `L${point}` : `M${point}h0`;
    });
    picture.append(element("path", { d: steps.join("") }));
  });
  return picture;
}
