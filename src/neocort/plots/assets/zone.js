// A stream's times on its own wall clock. Without a zone they appear as given.

/** How far the stream's wall clock is ahead of UTC at a time. */
function offsetAt({ zone }, time) {
  return zone ? (zone.changes.findLast(([from]) => from <= time) ?? zone.changes[0])[1] : 0;
}

function formatOffset(offset) {
  const clock = new Date(Math.abs(offset)).toISOString().slice(11, 16).replace(/^0|:00$/g, "");
  return offset ? `UTC${offset < 0 ? "−" : "+"}${clock}` : "UTC";
}

/** With its offset if `isAmongOthers`, or if the stream has several. */
function localTime(stream, time, isAmongOthers = false) {
  const offset = offsetAt(stream, time);
  const isMarked = stream.zone && (isAmongOthers || stream.zone.changes.length > 1);
  return formatTime(time + offset) + (isMarked ? ` ${formatOffset(offset)}` : "");
}

function zoneName({ zone }) {
  return zone ? (zone.name ?? [...new Set(zone.changes.map(([, offset]) => formatOffset(offset)))].join(", ")) : "None given";
}

/** Stays even where the clocks change: its labels have the one offset that holds in the middle of the view. */
class LocalTimeAxis extends TimeAxis {
  offset = 0;
  constructor(series, stream) {
    super(series, stream.start);
    const { toPlotly, fromPlotly } = this;
    this.toPlotly = (position) => toPlotly(position + this.offset);
    this.fromPlotly = (text) => fromPlotly(text) - this.offset;
    this.follow = ([from, to]) => (this.offset = offsetAt(stream, (from + to) / 2));
    this.follow(this.extent);
  }
}
