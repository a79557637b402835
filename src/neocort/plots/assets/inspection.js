// The page of `inspect`: a timeline, and one row of it at a time in the chosen view.

const STATUSES = ["learning", "normal", "incident"];
const SPEEDS = { "½×": 4, "1×": 8, "4×": 30 }; // rows a second

/** The latest incident that covers a row. One that has this field goes before any other. */
function incidentAt(row, name) {
  const covering = DATA.incidents.filter(({ first, last }) => first <= row && row <= last);
  covering.sort((a, b) => b.first - a.first);
  return covering.find(({ fields }) => fields.includes(name)) ?? covering[0];
}

class Inspector {
  speed = SPEEDS["1×"];
  isPlaying = false;

  constructor(windows, whole) {
    Object.assign(this, { windows, whole });
    this.rows = windows.flatMap((span) => span.rows);
    this.incidents = DATA.incidents.filter(({ first }) => this.rows[bisect(this.rows, first)] === first);
    this.position = this.rows.indexOf(DATA.opening);
    this.cells = new CellsView(this);
    this.why = DATA.detector && new WhyView(this);
    this.view = this.why ?? this.cells;
    const page = document.getElementById("page");
    page.replaceChildren(element("div.inspector", {}, this.buildTimeline(), this.view.node));
    new ResizeObserver(this.redraw).observe(page);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => (readPalette(), this.redraw()));
    addEventListener("keydown", this.onKey);
    readPalette();
    this.draw();
  }

  get row() {
    return this.rows[this.position];
  }

  get span() {
    return this.windows.findLast(({ first }) => first <= this.row);
  }

  buildTimeline() {
    this.overview = new Overview("overview", "The whole stream", this.seek);
    this.play = element("button.play", { onclick: () => this.setPlaying(!this.isPlaying), title: "Space" }, "Play");
    const oninput = () => this.go(this.slider.valueAsNumber);
    this.slider = element("input.grow", {
      type: "range",
      min: 0,
      max: this.rows.length - 1,
      "aria-label": "Row",
      oninput,
    });
    const nudge = (label, title, rows) =>
      element("button", { title, "aria-label": title, onclick: () => this.nudge(rows) }, label);
    const name = ({ first, cause, severity }) => `Severity ${severity.toFixed(1)}, ${rowName(first)}: ${cause}`;
    const views = { "Why it alerts": this.why, "Textbook region": this.cells };
    this.when = element("span.when", { "data-text": "row" });
    this.picker = element(
      "select",
      { "aria-label": "Incident", onchange: () => this.goToIncident(Number(this.picker.value)) },
      element("option", { value: "", disabled: "" }, "Incidents, gravest first…"),
      ...this.incidents.map((incident) => element("option", { value: incident.first }, name(incident))),
    );
    return element(
      "section.card.timeline",
      {},
      element(
        "div.caption.muted",
        {},
        element("span.grow", {}, aboutPage(this.windows, this.whole.score.times)),
        this.whole.values && legendKey("line", DATA.isRate ? `rate of ${DATA.name}` : DATA.name || "input"),
        legendKey("score", "score"),
        DATA.incidentCount > 0 && legendKey("alarm-edge", "incident"),
        legendKey("chosen-edge", "recorded"),
      ),
      element("div.whole", {}, this.overview.canvas, this.overview.mark),
      element(
        "div.controls",
        {},
        this.play,
        element("span.group", {}, nudge("‹", "Previous row", -1), nudge("›", "Next row", 1)),
        this.slider,
        this.when,
        choice(Object.keys(SPEEDS), "1×", (label) => (this.speed = SPEEDS[label])),
        this.incidents.length > 0 && this.picker,
        this.why && choice(Object.keys(views), "Why it alerts", (label) => this.show(views[label])),
      ),
    );
  }

  onKey = (event) => {
    const { tagName } = event.target;
    const action = {
      " ": tagName !== "BUTTON" && (() => this.setPlaying(!this.isPlaying)),
      ArrowLeft: () => this.nudge(-1),
      ArrowRight: () => this.nudge(1),
      Escape: () => this.view.choose(null),
    }[event.key];
    if (!action || tagName === "SELECT" || event.altKey || event.metaKey) return;
    event.preventDefault();
    action();
  };

  go(position) {
    this.position = Math.min(Math.max(position, 0), this.rows.length - 1);
    this.redraw();
  }

  nudge(rows) {
    this.setPlaying(false);
    this.go(this.position + rows);
  }

  /** Go to the recorded row that is nearest to this one. */
  seek = (row) => {
    const next = Math.min(bisect(this.rows, row), this.rows.length - 1);
    this.go(next - (next > 0 && row - this.rows[next - 1] < this.rows[next] - row));
  };

  goToIncident(row) {
    this.seek(row);
    this.why?.followAlert(this.span, this.row);
  }

  show(view) {
    this.view.node.replaceWith(view.node);
    this.view = view;
    this.redraw();
  }

  setPlaying(isPlaying) {
    this.isPlaying = isPlaying;
    this.play.textContent = isPlaying ? "Pause" : "Play";
    this.due = performance.now();
    if (isPlaying && this.position === this.rows.length - 1) this.position = 0;
    this.redraw();
  }

  /** Draw at the next frame, once however often it is asked. */
  redraw = () => {
    this.isStale = true;
    this.request ??= requestAnimationFrame(this.onFrame);
  };

  onFrame = (now) => {
    if (this.isPlaying && now >= this.due) {
      this.due = Math.max(this.due + 1000 / this.speed, now);
      this.go(this.position + 1);
      if (this.position === this.rows.length - 1) this.setPlaying(false);
    }
    this.request = this.isPlaying ? requestAnimationFrame(this.onFrame) : null;
    if (this.isStale) this.draw();
    this.isStale = false;
  };

  draw() {
    const { row, span } = this;
    const [time, incident] = [span.times[row - span.first], incidentAt(row)];
    setText(this.when, `Row ${formatCount(row + 1)}${Number.isFinite(time) ? ` · ${localTime(DATA, time)}` : ""}`);
    this.slider.value = this.position;
    this.slider.setAttribute("aria-valuetext", this.when.textContent);
    this.picker.value = this.incidents.includes(incident) ? incident.first : "";
    this.view.draw(span, row);
    this.overview.draw(this.whole, this.windows, row);
  }
}

let inspector;
Promise.all([
  Promise.all(DATA.windows.map(loadWindow)),
  loadSeries(DATA.score),
  DATA.values && loadSeries(DATA.values),
]).then(([windows, score, values]) => (inspector = new Inspector(windows, { score, values })));
