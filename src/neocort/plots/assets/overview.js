// The first view of a detection report on many streams: a table of them, and one of all their incidents.

const STATUS_FILTERS = {
  "All streams": () => true,
  "With incidents": (stream) => stream.incidentCount > 0,
  "In an incident at the end": (stream) => stream.status === "incident",
  "Still learning": (stream) => stream.status === "learning",
};

function streamTable(streams, onChoose) {
  const count = (title, key, format = formatCount) => ({
    title, key, kind: "number", descending: true, cell: (stream) => format(key(stream)),
  });
  const firstField = ({ fields, rows, incidents }) => fields.length > 0 && sparkline(fields[0].points, rows, { spans: incidents });
  const columns = [
    { title: "Stream", kind: "text", key: (stream) => stream.name, cell: (stream) => stream.name },
    { title: "Last status", key: (stream) => stream.status, cell: (stream) => statusBadge(stream.status) },
    { title: streams.some(({ fields }) => fields.length > 1) ? "First field" : "Values", cell: firstField },
    { title: "Score", cell: ({ score, rows }) => sparkline(score, rows, { tint: "score", limits: [0, 1] }) },
    count("Peak", (stream) => stream.peak, (peak) => peak.toFixed(2)),
    count("Incidents", (stream) => stream.incidentCount),
    count("Rows", (stream) => stream.rows),
    { title: "Strongest incident", kind: "text", cell: ({ incidents }) => incidents.length > 0 && incidentCause(incidents[0]) },
  ];
  const items = [...streams].sort((a, b) => b.peak - a.peak || b.incidentCount - a.incidentCount);
  return new Table({ columns, items, sortedBy: "Peak", onChoose, emptyText: "No stream matches." });
}

function fleetIncidentTable(streams, onChoose) {
  const rows = ({ first, last }) => last - first + 1;
  const columns = [
    { title: "Stream", kind: "text", key: (each) => each.stream.name, cell: (each) => each.stream.name },
    { title: "Start", key: (each) => each.start ?? each.first, cell: incidentStart },
    { title: "Length", descending: true, key: rows, cell: incidentLength },
    { title: "Peak", kind: "number", descending: true, key: (each) => each.peak, cell: (each) => each.peak.toFixed(2) },
    { title: "Cause", kind: "text", key: incidentCause, cell: incidentCause },
  ];
  const items = streams.flatMap((stream) => stream.incidents).sort((a, b) => b.peak - a.peak || rows(b) - rows(a));
  return new Table({ columns, items, sortedBy: "Peak", onChoose, emptyText: "No incident matches." });
}

function fleetTiles(streams) {
  const total = (key) => streams.reduce((sum, stream) => sum + key(stream), 0);
  const [incidents, listed] = [total((stream) => stream.incidentCount), total((stream) => stream.incidents.length)];
  const ongoing = total(STATUS_FILTERS["In an incident at the end"]);
  const spread = `in ${plural(total(STATUS_FILTERS["With incidents"]), "stream")}`;
  return element(
    "div.tiles",
    {},
    tile("Streams", formatCount(streams.length), plural(total((stream) => stream.rows), "row")),
    tile("Incidents", formatCount(incidents), listed < incidents ? `${spread}; ${formatCount(listed)} listed` : spread, incidents > 0),
    tile("In an incident", formatCount(ongoing), "at their last row", ongoing > 0),
    tile("Still learning", formatCount(total(STATUS_FILTERS["Still learning"])), "at their last row"),
  );
}

/** `open(stream, incident?)` hears of a click on a row. */
function overview(streams, open) {
  const tables = {
    Streams: streamTable(streams, open),
    Incidents: fleetIncidentTable(streams, (incident) => open(incident.stream, incident)),
  };
  let matches = () => true;
  const filter = () => {
    const hasStatus = STATUS_FILTERS[status.value];
    const isNamed = (stream) => matches(stream.name) || stream.incidents.some(({ note }) => matches(note));
    tables.Streams.filter((stream) => hasStatus(stream) && isNamed(stream));
    tables.Incidents.filter(({ stream, note }) => hasStatus(stream) && (matches(stream.name) || matches(note)));
  };
  const options = Object.keys(STATUS_FILTERS).map((label) => element("option", {}, label));
  const status = element("select", { "aria-label": "Status", onchange: filter }, ...options);
  const search = searchBox("Find a stream or cause", (test) => ((matches = test), filter()));
  const tabs = choice(Object.keys(tables), "Streams", (name) => card.lastChild.replaceWith(tables[name].node));
  const card = element("div.card", {}, element("div.bar", {}, tabs, search, status), tables.Streams.node);
  return element("div.view", {}, fleetTiles(streams), card);
}
