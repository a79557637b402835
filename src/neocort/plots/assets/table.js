// A sortable, filterable table that stays quick by drawing one page of its items at a time.

const PAGE_SIZE = 50;
const compareText = new Intl.Collator("en", { numeric: true }).compare;

class Table {
  /**
   * columns: [{title, cell(item), key(item)?, kind: "number" | "text" | "picture"?, descending?}]; a key makes one sortable.
   * Items come already ordered by the column `sortedBy`, and that order settles later ties.
   */
  constructor({ columns, items, sortedBy, onChoose, emptyText }) {
    Object.assign(this, { columns, items, onChoose, ordered: items, accepts: () => true });
    this.headings = columns.map((column) => this.heading(column));
    this.body = element("tbody");
    this.more = element("button.more", { onclick: () => this.drawMore() });
    this.empty = element("p.empty", {}, emptyText);
    const head = element("thead", {}, element("tr", {}, ...this.headings));
    this.node = element("div.table", {}, element("table", {}, head, this.body), this.more, this.empty);
    const column = columns.find(({ title }) => title === sortedBy);
    this.markOrder(column, Boolean(column.descending));
    this.draw();
  }

  heading(column) {
    const label = column.key ? element("button", { onclick: () => this.sort(column) }, column.title) : column.title;
    return element(`th.${column.kind ?? "plain"}`, { scope: "col" }, label);
  }

  sort(column) {
    this.markOrder(column, column === this.sortColumn ? !this.descending : Boolean(column.descending));
    const compare = (a, b) => (typeof a === "string" ? compareText(a, b) : a - b);
    const sign = this.descending ? -1 : 1;
    this.ordered = [...this.items].sort((a, b) => sign * compare(column.key(a), column.key(b)));
    this.draw();
  }

  markOrder(column, descending) {
    Object.assign(this, { sortColumn: column, descending });
    this.headings.forEach((heading) => heading.removeAttribute("aria-sort"));
    this.headings[this.columns.indexOf(column)].setAttribute("aria-sort", descending ? "descending" : "ascending");
  }

  filter(accepts) {
    this.accepts = accepts;
    this.draw();
  }

  highlight(item) {
    this.highlighted = item;
    while (this.shown.indexOf(item) >= this.body.rows.length) this.drawMore();
    [...this.body.rows].forEach((row, i) => row.setAttribute("aria-current", this.shown[i] === item));
  }

  draw() {
    this.shown = this.ordered.filter(this.accepts);
    this.empty.hidden = this.shown.length > 0;
    this.body.replaceChildren();
    this.drawMore();
  }

  drawMore() {
    const drawn = this.body.rows.length;
    this.body.append(...this.shown.slice(drawn, drawn + PAGE_SIZE).map((item) => this.row(item)));
    const left = this.shown.length - this.body.rows.length;
    this.more.hidden = left === 0;
    this.more.textContent = `Show more (${formatCount(left)} left)`;
  }

  row(item) {
    const attributes = {
      tabindex: 0,
      "aria-current": item === this.highlighted,
      onclick: () => this.onChoose(item),
      onkeydown: (event) => event.key === "Enter" && this.onChoose(item),
    };
    const cells = this.columns.map((column) => element(`td.${column.kind ?? "plain"}`, {}, column.cell(item)));
    return element("tr", attributes, ...cells);
  }
}
