// Starts the detection report. The address says what is shown (#stream=2&incident=1), so Back and links work.

const page = document.getElementById("page");
const shown = { view: null, overview: null, overviewScroll: 0 };

function navigate(stream, incident) {
  const address = `#stream=${DATA.streams.indexOf(stream) + 1}${incident ? `&incident=${incident.rank}` : ""}`;
  if (location.hash === address) route();
  else if (shown.view) location.replace(address);
  else location.hash = address;
}

function showOverview() {
  shown.view?.charts.close();
  shown.view = null;
  shown.overview ??= DATA.streams.length ? overview(DATA.streams, navigate) : element("p.card.empty", {}, "There were no rows.");
  page.replaceChildren(shown.overview);
  scrollTo(0, shown.overviewScroll);
}

function showStream(stream, score) {
  if (shown.view) shown.view.charts.close();
  else shown.overviewScroll = scrollY;
  shown.view = new StreamView(stream, score, (incident) => navigate(stream, incident));
  page.replaceChildren(shown.view.node);
  scrollTo(0, 0);
}

async function route() {
  const address = location.hash;
  const asked = new URLSearchParams(address.slice(1));
  const stream = DATA.streams[DATA.streams.length === 1 ? 0 : asked.get("stream") - 1];
  if (!stream) return showOverview();
  if (shown.view?.stream !== stream) {
    const score = await loadSeries(stream.score);
    if (location.hash !== address) return;
    showStream(stream, score);
  }
  shown.view.show(stream.incidents[asked.get("incident") - 1]);
}

for (const stream of DATA.streams) {
  stream.incidents.forEach((incident, index) => Object.assign(incident, { stream, rank: index + 1 }));
}
showFailures(DATA.failures);
addEventListener("hashchange", route);
route();
