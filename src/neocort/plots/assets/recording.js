// The recording that inspection.py packed: its windows of rows, and the temporal memory's scene on one row.

async function mapValues(object, convert) {
  return Object.fromEntries(
    await Promise.all(Object.entries(object).map(async ([name, text]) => [name, await convert(text)])),
  );
}

/** The inverse of `_ragged`: a function from a list's number to its items. */
async function loadLists([lengths, steps]) {
  const starts = [0];
  for (const length of await unpack(lengths)) starts.push(starts.at(-1) + length);
  const items = new Int32Array(await unpack(steps));
  for (let i = 1; i < items.length; i++) items[i] += items[i - 1];
  return (number) => items.subarray(starts[number], starts[number + 1]);
}

async function loadFilm({ numbers, lists }) {
  return { ...(await mapValues(numbers, unpack)), ...(await mapValues(lists, loadLists)) };
}

/** A field of the default detector. Each column has the same count of numbers for every row, or every tick. */
async function loadField({ name, partners, columns, regions }) {
  const ticks = await Promise.all(regions.map((region) => mapValues(region, unpack)));
  return { name, partners, columns: await mapValues(columns, unpack), regions: ticks };
}

/** One of `count` entries in such columns. A column with one number for each gives that, and others a list. */
function entryOf(columns, number, count) {
  const cells = (column, size) => (size === 1 ? column[number] : column.subarray(number * size, (number + 1) * size));
  return Object.fromEntries(Object.entries(columns).map(([name, column]) => [name, cells(column, column.length / count)]));
}

/** A window's rows. Its film, which is large, waits in `packed` until it is wanted. */
async function loadWindow({ first, length, learned, labels, film, fields, ...columns }) {
  const rows = Array.from({ length }, (_, i) => first + i);
  const loaded = { fields: await Promise.all(fields.map(loadField)), ...(await mapValues(columns, unpack)) };
  return { first, length, learned, labels, rows, packed: film, ...loaded };
}

function loadFilmOf(span) {
  return (span.loading ??= loadFilm(span.packed).then((film) => (span.film = film)));
}

/** One step of a region: which cells were active, and the segments that they made active. */
class Step {
  constructor(film, number) {
    this.film = film;
    for (const name of ["row", "step", "anomaly"]) this[name] = film[name][number];
    for (const name of ["bits", "active", "winners"]) this[name] = film[name](number);
    this.firing = film.segments(number);
    this.predictive = new Set(Array.from(this.firing, (segment) => film.owner[segment]));
  }

  /** The synapses of a cell's active segments, by whether their source was active. */
  synapsesOf(cell) {
    const own = Array.from(this.firing).filter((segment) => this.film.owner[segment] === cell);
    if (!own.length) return null;
    const [active, sources] = [
      new Set(this.active),
      [...new Set(own.flatMap((segment) => [...this.film.synapses(segment)]))],
    ];
    return {
      row: this.row,
      segments: own.length,
      born: Math.min(...own.map((segment) => this.film.born[segment])),
      heard: sources.filter((source) => active.has(source)),
      silent: sources.filter((source) => !active.has(source)),
    };
  }
}

/** A temporal memory as its latest step left it. Its active segments predict the next. */
class Scene {
  states = new Map(); // of every cell that is not idle
  columns = new Map();
  counts = { active: 0, bursting: 0, predictive: 0 };
  inputs = [];

  constructor(region, film, row) {
    this.region = region;
    this.cells = region.columns * region.depth;
    const number = bisect(film.row, row + 1) - 1;
    if (number <= 0) return;
    this.now = new Step(film, number);
    this.before = new Step(film, number - 1);
    const columnOf = (cell) => Math.floor(cell / region.depth);
    for (const cell of this.now.predictive) {
      this.states.set(cell, "predictive");
      this.columns.set(columnOf(cell), "predictive");
    }
    for (const cell of this.now.active) {
      if (cell >= this.cells) {
        this.inputs.push(cell);
        continue;
      }
      const state = this.before.predictive.has(cell) ? "active" : "bursting";
      this.states.set(cell, state);
      this.columns.set(columnOf(cell), state);
    }
    for (const state of this.states.values()) this.counts[state]++;
  }

  columnCount(state) {
    return [...this.columns.values()].filter((each) => each === state).length;
  }

  /** A cell's state, and the synapses behind it: those that made it predict this row, or else the next. */
  explain(cell) {
    const state = this.states.get(cell) ?? (this.inputs.includes(cell) ? "input" : "idle");
    if (!this.now) return { cell, state };
    const predicted = state === "active" ? this.before.synapsesOf(cell) : null;
    const predicts = this.now.synapsesOf(cell);
    return {
      cell,
      state,
      predicted,
      predicts,
      synapses: predicted ?? predicts,
      wins: this.now.winners.includes(cell),
    };
  }

  /** The cells that have synapses to show, the most telling first. */
  examples() {
    if (!this.now) return [];
    const active = [...this.states].filter(([, state]) => state === "active").map(([cell]) => cell);
    return [...new Set([...active, ...this.now.predictive])];
  }
}
