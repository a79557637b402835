// The first view of a detection report on many streams: a table of them, and one of all their incidents.

const STATUS_FILTERS = {
  "All streams": () => true,
  "With incidents": (stream) => stream.incidentCount > 0,
  "In an incident at the end": (stream) => stream.status === "incident",
  "Still learning": (stream) => stream.status === "learning",
};

function streamTable(streams, onChoose) {
  const count = (title, key, cell = (stream) => formatCount(key(stream))) => ({ title, key, cell, kind: "number", descending: true });
  const ranking = gravityTitle(streams.flatMap(({ incidents }) => incidents.slice(0, 1)));
  const worst = ({ incidents }) => gravity(incidents[0]);
  const firstField = ({ fields, rows, incidents }) => fields.length > 0 && sparkline(fields[0].points, rows, { spans: incidents });
  const columns = [
    { title: "Stream", kind: "text", key: (stream) => stream.name, cell: (stream) => stream.name },
    { title: "Last status", key: (stream) => stream.status, cell: (stream) => statusBadge(stream.status) },
    { title: streams.some(({ fields }) => fields.length > 1) ? "First field" : "Values", kind: "picture", cell: firstField },
    { title: "Score", kind: "picture", cell: ({ score, rows }) => sparkline(score, rows, { tint: "score", limits: [0, 1] }) },
    count(ranking, worst, ({ incidents }) => incidents.length > 0 && formatGravity(incidents[0])),
    count("Incidents", (stream) => stream.incidentCount),
    count("Rows", (stream) => stream.rows),
    { title: "Gravest incident", kind: "text", cell: ({ incidents }) => incidents.length > 0 && incidentCause(incidents[0]) },
  ];
  const items = [...streams].sort((a, b) => worst(b) - worst(a) || b.incidentCount - a.incidentCount || b.peak - a.peak);
  return new Table({ columns, items, sortedBy: ranking, onChoose, emptyText: "No stream matches." });
}

function fleetIncidentTable(streams, onChoose) {
  const length = (each) => incidentDuration(each) ?? each.rows ?? each.last - each.first + 1;
  const items = streams.flatMap((stream) => stream.incidents).sort((a, b) => gravity(b) - gravity(a) || length(b) - length(a));
  const columns = [
    { title: "Stream", kind: "text", key: (each) => each.stream.name, cell: (each) => each.stream.name },
    { title: gravityTitle(items), kind: "number", descending: true, key: gravity, cell: formatGravity },
    { title: "Start", key: (each) => each.start ?? each.first, cell: (each) => incidentStart(each, true) },
    { title: "Length", descending: true, key: length, cell: incidentLength },
    { title: "Cause", kind: "text", key: incidentCause, cell: (each) => incidentStory(each) },
  ];
  return new Table({ columns, items, sortedBy: gravityTitle(items), onChoose, emptyText: "No incident matches." });
}

function fleetTiles(streams) {
  const total = (key) => streams.reduce((sum, stream) => sum + key(stream), 0);
  const [incidents, listed] = [total((stream) => stream.incidentCount), total((stream) => stream.incidents.length)];
  const ongoing = total(STATUS_FILTERS["In an incident at the end"]);
  const spread = `in ${plural(total(STATUS_FILTERS["With incidents"]), "stream")}`;
  const zones = [...new Set(streams.filter(({ start }) => start !== null).map(zoneName))];
  return element(
    "div.tiles",
    {},
    tile("Streams", formatCount(streams.length), plural(total((stream) => stream.rows), "row")),
    tile("Incidents", formatCount(incidents), listed < incidents ? `${spread}; ${formatCount(listed)} listed` : spread, incidents > 0),
    tile("In an incident", formatCount(ongoing), "at their last row", ongoing > 0),
    tile("Still learning", formatCount(total(STATUS_FILTERS["Still learning"])), "at their last row"),
    zones.length > 0 && tile("Time zone", zones.length > 1 ? "Several" : zones[0], zones.length > 1 ? "each stream has its own" : ""),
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
    const isTold = ({ note, fields = [] }) => matches(note) || fields.some(matches);
    const isNamed = (stream) => matches(stream.name) || stream.incidents.some(isTold);
    tables.Streams.filter((stream) => hasStatus(stream) && isNamed(stream));
    tables.Incidents.filter((each) => hasStatus(each.stream) && (matches(each.stream.name) || isTold(each)));
  };
  const options = Object.keys(STATUS_FILTERS).map((label) => element("option", {}, label));
  const status = element("select", { "aria-label": "Status", onchange: filter }, ...options);
  const search = searchBox("Find a stream or cause", (test) => ((matches = test), filter()));
  const tabs = choice(Object.keys(tables), "Streams", (name) => card.lastChild.replaceWith(tables[name].node));
  const card = element("div.card", {}, element("div.bar", {}, tabs, search, status), tables.Streams.node);
  return element("div.view", {}, fleetTiles(streams), card);
}
