// What the page says of a temporal memory: which model it shows, and why a cell is as it is.

const rowName = (row) => `row ${formatCount(row + 1)}`;

/** Which model the cube is, and what it has to do with the score. */
function aboutRegion(region, span) {
  const build = `${plural(region.columns, "column")} of ${plural(region.depth, "cell")}`;
  const learned =
    span.learned < span.first
      ? ` It had learned ${formatCount(span.learned)} of the ${formatCount(span.first)} rows before this window.`
      : "";
  return {
    companion: `The textbook HTM (${build}), run on the same rows beside the detector. It has no part in the score.${learned}`,
    classic: `The classic detector's own region: ${build}. The score says how unusual its recent bursting is.`,
    memory: `Your temporal memory: ${build}. The score is the share of its active columns that burst.`,
    pooler: `Your pooler's columns, in a new temporal memory of ${build}. The score is the share of them that burst.`,
  }[region.kind];
}

/** What the region did on this row. */
function aboutStep(scene, row) {
  const { now } = scene;
  if (!now) return "The region has taken no step in this window yet.";
  const when = now.row === row ? "" : ` Its latest step was on ${rowName(now.row)}.`;
  const [predicted, burst] = ["active", "bursting"].map((state) => scene.columnCount(state));
  return `${formatCount(predicted)} of ${plural(predicted + burst, "active column")} had been predicted, and ${formatCount(burst)} burst.${when}`;
}

function cellName({ cells, region }, cell) {
  if (cell < cells)
    return region.depth > 1
      ? `Column ${Math.floor(cell / region.depth)}, cell ${cell % region.depth}`
      : `Column ${cell}`;
  return `External input ${cell - cells}`;
}

function aboutCell(scene, { cell, state, predicted, predicts, synapses, wins }) {
  const { region, now } = scene;
  if (cell >= scene.cells)
    return `An input that is ${state === "input" ? "on" : "off"}. Segments listen to it, but it has none of its own.`;
  if (!synapses) {
    if (state === "idle") return "It is not active, and no segment of it is.";
    return `No cell of its column was predicted, so the column burst.${wins && region.depth > 1 ? " This cell is the winner, which stands for the input." : ""}`;
  }
  const sources = plural(synapses.heard.length, "cell");
  const age = plural(now.step - synapses.born, "step");
  const through =
    synapses.segments > 1 ? `${synapses.segments} segments, the oldest grown ${age} ago` : `a segment grown ${age} ago`;
  const how = `through ${through}. A segment needs ${region.threshold}.`;
  if (predicted)
    return `It predicted this row. ${sources}, active on ${synapses.row < 0 ? "the row before" : rowName(synapses.row)}, made it do so, ${how}${predicts ? " It predicts the next row too." : ""}`;
  return `${state === "bursting" ? "Its column burst, and now it" : "It"} predicts the next row. ${sources}, active now, made it do so, ${how}`;
}

const MEANINGS = {
  active: "It was predicted, and its column is active",
  bursting: "Its column is active, and no cell of that was predicted",
  predictive: "It is not active, but a segment of it is: its column is expected",
  idle: "Neither active nor predictive",
  input: "An active bit of the distal input",
};

function aboutPage(windows, times) {
  const recorded = windows.reduce((sum, { length }) => sum + length, 0);
  const which =
    recorded === DATA.rows ? "every row" : `${plural(recorded, "row")}, in ${plural(windows.length, "window")}`;
  const incidents = DATA.threshold ? ` and ${plural(DATA.incidentCount, "incident")}` : "";
  const period = times.some(Number.isFinite) ? `, ${extent(times).map((time) => localTime(DATA, time, true)).join(" to ")}` : "";
  return `${plural(DATA.rows, "row")}${incidents}${period}. The model is recorded for ${which}. ${DATA.note}`;
}
