// What the page says of the default detector: why a row is as it is, in words and figures.

const PERIODS = { "a second": 1, "a minute": 60, "an hour": 3600, "a day": 86400 };

/** A field on one row of its window. Evidence and shares come in hundredths. */
function readingAt(field, span, row) {
  const reading = entryOf(field.columns, row - span.first, span.length);
  for (const name of ["evidence", "shares"]) reading[name] = reading[name].map((hundredths) => hundredths / 100);
  return reading;
}

/** Writes a field's numbers with the digits that tell them apart. A rate is in the shortest period in which it reaches 1. */
class Unit {
  factor = 1;
  period = "";

  constructor({ value, expected, lower, upper, is_counter }, isTimed) {
    const rate = extent([value, expected])[1];
    if (is_counter && !isTimed) this.period = " a row";
    else if (is_counter) {
      const [words, seconds] = Object.entries(PERIODS).find(([, seconds]) => rate * seconds >= 1) ?? ["a day", 86400];
      [this.period, this.factor] = [` ${words}`, seconds];
    }
    const fineness = Math.ceil(Math.log10(Math.abs(expected) / (upper - lower)));
    this.digits = Math.min(Math.max(Number.isFinite(fineness) ? fineness + 2 : 6, 3), 12);
  }

  format = (number) => {
    const value = Number((number * this.factor).toPrecision(this.digits)) + 0;
    if (!Number.isFinite(value)) return "–";
    const isExtreme = Math.abs(value) >= 1e13 || (value && Math.abs(value) < 1e-4);
    return isExtreme ? value.toExponential() : value.toLocaleString("en", { maximumSignificantDigits: 15 });
  };
}

const formatEvidence = (evidence) => (Number.isNaN(evidence) ? "–" : `${formatTimes(Math.abs(evidence))}×`);

function formatTimes(size) {
  return size < 10 ? size.toFixed(2) : formatCount(Math.round(size));
}

/** The place of the greatest of some numbers, whatever its sign. */
function strongest(numbers) {
  const sizes = Array.from(numbers, (number) => Math.abs(number) || 0);
  return sizes.indexOf(Math.max(...sizes));
}

function aboutIncident({ rank, severity, first, last, earlier, ongoing }, row) {
  const place = rank ? `number ${formatCount(rank + 1)} of` : "the gravest of";
  const among = DATA.incidentCount > 1 ? `${place} ${plural(DATA.incidentCount, "incident")}` : "the only incident";
  const length = `${ongoing || earlier ? "at least " : ""}${plural(last - first + 1, "row")}`;
  const began = earlier ? "began before these rows and " : row > first ? `began on ${rowName(first)} and ` : "";
  return `Severity ${severity.toFixed(1)}, ${among}. It ${began}lasts ${length}.`;
}

/** What raised this field's incident, or why it has none. */
function aboutEvidence(field, { evidence, reason, is_news, is_ready, value, partner }, incident, span) {
  const { errors, partnerError } = DATA.detector;
  const times = (place) => `${formatTimes(Math.abs(evidence[place]))} times its limit`;
  const most = strongest(evidence);
  const now = evidence[most] ? `The strongest evidence now is “${errors[most].label}”, at ${times(most)}.` : "There is no evidence on this row.";
  if (reason >= 0) {
    const { label, about } = errors[reason];
    const follows = partner >= 0 && reason === partnerError ? ` That field is “${field.partners[partner]}”.` : "";
    if (is_news && Math.abs(evidence[reason]) >= 1) return `Raised by “${label}”, at ${times(reason)}. It measures ${about}.${follows}`;
    return `Raised by “${label}”, which measures ${about}. ${now}`;
  }
  if (incident) {
    const isRecorded = span.fields.some(({ name }) => incident.fields.includes(name));
    return `This field is not at fault here. ${isRecorded ? "" : "The one that is was not recorded; inspect it by its name. "}${now}`;
  }
  if (!is_ready && Number.isFinite(value)) return "The field is still being learned, so only a gross spike can alert.";
  if (Math.abs(evidence[most]) >= 1)
    return `${now} That raises no alert here: just after a fault more is needed, and the memory and the partner do not count for a while. A control may also rule it out.`;
  return now;
}

function aboutValue({ value, expected, lower, upper, baseline, low, high, has_calendar }, { format, period }) {
  const seen = Number.isFinite(value) ? `${format(value)}${period}` : "No value";
  if (!Number.isFinite(expected)) return `${seen}. Nothing was expected of this row.`;
  const usual = has_calendar
    ? `Earlier days give a baseline of ${format(baseline)} at this time${high > low ? `, with a range of ${format(low)} to ${format(high)}` : ""}.`
    : `With no calendar to go by, the baseline is the long level, ${format(baseline)}.`;
  return `${seen}, where ${format(expected)} was expected, within ${format(lower)} to ${format(upper)}. ${usual}`;
}

function aboutTrust({ shares, value, expected, reason }) {
  const best = strongest(shares);
  if (!Number.isFinite(expected)) return "No predictor has anything to go by.";
  if (shares[best] > 0.5) return `“${DATA.detector.predictors[best][0]}” is trusted most.`;
  if (shares[best] > 0) return "No single one is trusted, so they are blended.";
  return reason >= 0 && Number.isFinite(value)
    ? "None has a say: while the value is off, what is expected follows the baseline from where the field was before."
    : "None has a say on this row, so what is expected follows the baseline.";
}
