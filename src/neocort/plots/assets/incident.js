// What a detection report says of an incident. One that has no severity was found from the rows' statuses alone.

const MOST_FIELDS_NAMED = 6;
const valueFormats = {};

const gravity = (incident) => incident?.severity ?? incident?.peak ?? 0;

/** The heading of the column that ranks these incidents. */
function gravityTitle(incidents) {
  return incidents.length > 0 && incidents.every((each) => !("severity" in each)) ? "Peak" : "Severity";
}

function formatGravity({ severity, peak }) {
  return severity === undefined ? peak.toFixed(2) : formatValue(severity, 3);
}

/** To `digits` significant digits, or to as many as tell a `difference` of that size. */
function formatValue(value, digits = 4, difference = 0) {
  const size = Math.abs(value);
  const needed = difference > 0 && size > 0 ? Math.ceil(Math.log10(size / difference)) + 2 : 0;
  const maximumSignificantDigits = Math.min(Math.max(digits, needed), 15);
  const notation = size >= 1e15 || (size > 0 && size < 1e-4) ? "scientific" : "standard";
  const key = `${maximumSignificantDigits} ${notation}`; // making a format takes far longer than using it
  return (valueFormats[key] ??= new Intl.NumberFormat("en", { maximumSignificantDigits, notation })).format(value + 0);
}

function incidentStart({ stream, first, start, earlier }, isAmongOthers = false) {
  if (start !== null) return localTime(stream, start, isAmongOthers);
  return `${earlier ? "before " : ""}row ${formatCount(first + 1)}`;
}

/** In milliseconds, the last row's step included, or null if the incident has no times. */
function incidentDuration({ stream, start, end }) {
  return start !== null && end !== null && end >= start && end - start + stream.step > 0 ? end - start + stream.step : null;
}

function incidentLength(incident) {
  const { stream, first, last, rows } = incident;
  const duration = incidentDuration(incident);
  const isOngoing = incident.ongoing ?? (stream.status === "incident" && last === stream.rows - 1);
  const length = duration === null ? plural(rows ?? last - first + 1, "row") : formatDuration(duration);
  return isOngoing ? `${length}, ongoing` : length;
}

function incidentCause({ first, note }) {
  return note || (first === 0 ? "Under way at the first row" : "No cause given");
}

/** What the worst field held at the peak, and which others were at fault there. */
function incidentPeak({ stream, fields = [], seen, expected, worst, worstTime, start }) {
  const field = stream.fields.find(({ name }) => name === fields[0]);
  if (!field || expected === null) return "";
  const { scale = 1, per } = field;
  const format = (value) => formatValue(value * scale, 3, seen === null ? 0 : Math.abs(seen - expected) * scale);
  const held = seen === null ? "had no value" : `${per ? "rose by" : "was"} ${format(seen)}${per ? ` per ${per}` : ""}`;
  const [named, unnamed] = [fields.slice(1, MOST_FIELDS_NAMED), fields.length - MOST_FIELDS_NAMED];
  const others = named.length > 0 ? ` Also at fault: ${named.join(", ")}${unnamed > 0 ? ` and ${formatCount(unnamed)} more` : ""}.` : "";
  const startDay = start === null ? "" : localTime(stream, start).slice(0, 11);
  const when = worstTime === null ? `row ${formatCount(worst + 1)}` : localTime(stream, worstTime).replace(startDay, "");
  return `Peak at ${when}: ${field.name} ${held}, expected about ${format(expected)}.${others}`;
}

function incidentStory(incident, ...more) {
  const peak = incidentPeak(incident);
  return element("div", {}, incidentCause(incident), ...more, peak !== "" && element("div.muted", {}, peak));
}

/** The stream's fields that are behind an incident, worst first. */
function blamedFields({ stream, fields, note }) {
  if (!fields) return namedFields(note, stream.fields);
  const byName = new Map(stream.fields.map((field) => [field.name, field]));
  return fields.map((name) => byName.get(name)).filter(Boolean);
}

/** The fields that a cause names as whole words. Longer names go first, so "disk read" does not name "disk". */
function namedFields(cause, fields) {
  const named = new Set();
  for (const field of [...fields].sort((a, b) => b.name.length - a.name.length)) {
    const literal = field.name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    const rest = cause.replace(new RegExp(`(?<![\\p{L}\\p{N}_])${literal}(?![\\p{L}\\p{N}_])`, "gu"), "\n");
    if (field.name && rest !== cause) {
      named.add(field);
      cause = rest;
    }
  }
  return fields.filter((field) => named.has(field));
}
