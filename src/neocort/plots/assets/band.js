// Charts of fields, with what the detector expected and its band.

const BAND_ROOM = 0.5; // how far a band may stretch the scale beyond the lines, as a share of their range

/** The inverse of `Series.packed_band` in thinning.py. */
async function loadBand(text) {
  const { rows: expected, times: lower, values: upper } = await loadSeries(text);
  return { expected, lower, upper };
}

class BandCharts extends LinkedCharts {
  async load({ points, band }) {
    return { ...(await loadSeries(points)), band: band && (await loadBand(band)) };
  }

  lines(panel, series) {
    const own = super.lines(panel, series);
    if (!series.band) return own;
    const points = this.visible(panel, series);
    const x = points.map((i) => this.axis.toPlotly(panel.positions[i]));
    const [values, expected, lower, upper] = [series.values, ...Object.values(series.band)].map((all) => points.map((i) => all[i]));
    panel.range = fittingRange([...values, ...expected], [...lower, ...upper]);
    if (!panel.range) return own;
    const y = expected.map((value) => (Number.isFinite(value) ? value : null));
    const line = { color: colour("expected"), width: 1.2 };
    const isCrowded = points.length > panel.plot.clientWidth / 2;
    const area = bandArea(x, isCrowded ? widened(lower, Math.min) : lower, isCrowded ? widened(upper, Math.max) : upper, panel.range);
    const centre = { x, y, yaxis: "y2", mode: "lines", line, hoverinfo: "skip", name: "expected" };
    return [area, centre, ...own];
  }

  describe(series, i) {
    const { expected, lower, upper } = series.band || {};
    if (!Number.isFinite(expected?.[i])) return super.describe(series, i);
    const format = (value) => formatValue(value, 3, upper[i] - lower[i]);
    const band = Number.isNaN(lower[i] - upper[i]) ? "" : ` (${format(lower[i])} to ${format(upper[i])})`;
    return `expected ${format(expected[i])}${band}<br>${super.describe(series, i)}`;
  }
}

/** A scale that holds the lines, and as much of the band as leaves them readable. */
function fittingRange(lines, ends) {
  const [inner, outer] = [lines, [...lines, ...ends]].map((all) => all.filter(Number.isFinite));
  if (inner.length === 0) return undefined;
  const [[low, high], [lowest, highest]] = [inner, outer].map((all) => [Math.min(...all), Math.max(...all)]);
  const room = BAND_ROOM * (high - low) || Infinity;
  const [from, to] = [Math.max(lowest, low - room), Math.min(highest, high + room)];
  const margin = 0.05 * (to - from) || Math.abs(to) / 100 || 1;
  return [from - margin, to + margin];
}

/** Each end with its neighbours', so that a band of many points to a pixel is solid. */
function widened(ends, outermost) {
  return ends.map((end, n) => outermost(end, ...[ends[n - 1], ends[n + 1]].filter(Number.isFinite)));
}

/** One outline for each run of points that have a band, cut to the chart's range. */
function bandArea(positions, lower, upper, [from, to]) {
  const [x, y] = [[], []];
  const cut = (value) => Math.min(Math.max(value, from), to);
  for (let first = 0, n = 0; n <= positions.length; n++) {
    if (lower[n] <= upper[n]) continue;
    if (n > first) {
      const run = positions.slice(first, n);
      x.push(...run, ...run.reverse(), null);
      y.push(...lower.slice(first, n).map(cut), ...upper.slice(first, n).map(cut).reverse(), null);
    }
    first = n + 1;
  }
  return { x, y, yaxis: "y2", mode: "none", fill: "toself", fillcolor: colour("band"), hoverinfo: "skip", name: "band" };
}
