// A region in three dimensions, on a plain canvas. Without perspective every cell has the same outline,
// so each colour is drawn once for a camera and then only copied, which needs no graphics card.

let palette;

function readPalette() {
  const names = [
    "active",
    "predictive",
    "bursting",
    "input",
    "source",
    "idle",
    "text",
    "muted",
    "rule",
    "card",
    "line",
    "score",
    "alarm",
    "band",
    "expected",
  ];
  palette = Object.fromEntries(
    [...names, "alarm-wash", "muted-wash", "chosen-wash", "chosen-edge"].map((name) => [name, colour(name)]),
  );
}

/** Size a canvas to its box in device pixels, and return its context, cleared, in CSS pixels. */
function prepare(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const pixels = [width, height].map((side) => Math.max(Math.round(side * devicePixelRatio), 1));
  if (canvas.width !== pixels[0] || canvas.height !== pixels[1]) [canvas.width, canvas.height] = pixels;
  const context = canvas.getContext("2d");
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, width, height);
  return { context, width, height };
}

function sketch(context, points) {
  points.forEach(([x, y], i) => (i ? context.lineTo(x, y) : context.moveTo(x, y)));
}

/** Where each cell stands, as x, height and y, within `radius` of the axis and `height` of the middle. */
class Solid {
  guides = [];
  labels = [];

  constructor(region) {
    this.region = region;
    this.cells = region.columns * region.depth;
    this.isCrowded = this.cells > 1024;
    this.count = region.external.reduce((sum, size) => sum + size, this.cells);
    this.places = new Float32Array(3 * this.count);
    this.fillBox();
  }

  sizeOf = (cell) => (cell < this.cells ? this.cellSize : this.inputSize);

  /** Columns stand on a square floor. External inputs lie in a ring round it. */
  fillBox() {
    const { columns, depth } = this.region;
    const side = Math.ceil(Math.sqrt(columns));
    const [rows, rise] = [Math.ceil(columns / side), Math.min(Math.max((0.8 * side) / depth, 1.15), 2)];
    for (let cell = 0; cell < this.cells; cell++) {
      const column = Math.floor(cell / depth);
      const place = [
        (column % side) - (side - 1) / 2,
        ((cell % depth) - (depth - 1) / 2) * rise,
        Math.floor(column / side) - (rows - 1) / 2,
      ];
      this.places.set(place, 3 * cell);
    }
    const [x, up, y] = [side / 2, (depth * rise) / 2, rows / 2];
    const corners = [
      [-x, -y],
      [x, -y],
      [x, y],
      [-x, y],
      [-x, -y],
    ];
    this.floor = corners.map(([a, b]) => [a, -up, b]);
    this.guides = [
      this.floor,
      corners.map(([a, b]) => [a, up, b]),
      ...corners.slice(1).map(([a, b]) => [
        [a, -up, b],
        [a, up, b],
      ]),
    ];
    Object.assign(this, { radius: Math.hypot(x, y), height: up, cellSize: side > 12 ? 1 : 0.6, inputSize: 0.45 });
    this.home = { yaw: 0.6, pitch: 0.42, zoom: 1 };
    if (this.count > this.cells)
      this.ring(this.cells, this.count - this.cells, (this.radius *= 1.1), -up, "External input");
  }

  ring(first, size, radius, height, name) {
    const at = (turn) => [radius * Math.sin(2 * Math.PI * turn), height, radius * Math.cos(2 * Math.PI * turn)];
    for (let i = 0; i < size; i++) this.places.set(at(i / size), 3 * (first + i));
    this.guides.push(Array.from({ length: 65 }, (_, i) => at(i / 64)));
    this.labels.push({ name, radius, height });
  }
}

class Cube {
  canvas = element("canvas.cube", {
    tabindex: 0,
    role: "img",
    "aria-label": "The region's cells. Drag to turn it, and click a cell.",
  });
  backdrop = element("canvas.backdrop");
  hidden = new Set();

  constructor(redraw, onPick) {
    this.redraw = redraw;
    let grip = null;
    this.canvas.addEventListener("pointerdown", (event) => {
      grip = { x: event.clientX, y: event.clientY, ...this.camera, moved: false };
      this.canvas.setPointerCapture(event.pointerId);
    });
    this.canvas.addEventListener("pointermove", (event) => {
      if (!grip) return this.canvas.classList.toggle("pointing", this.nearest(event, this.drawn, 8) !== null);
      const [across, down] = [event.clientX - grip.x, event.clientY - grip.y];
      grip.moved ||= Math.hypot(across, down) > 4;
      if (grip.moved)
        this.move({ yaw: grip.yaw + across / 160, pitch: Math.min(Math.max(grip.pitch + down / 160, 0), Math.PI / 2) });
    });
    this.canvas.addEventListener("pointerup", (event) => {
      const everyCell = this.xs.keys();
      if (grip && !grip.moved) onPick(this.nearest(event, this.drawn, 8) ?? this.nearest(event, everyCell, 2));
      grip = null;
    });
    this.canvas.addEventListener("pointercancel", () => (grip = null));
    const onWheel = (event) => event.ctrlKey && (event.preventDefault(), this.zoom(Math.exp(-event.deltaY / 300)));
    this.canvas.addEventListener("wheel", onWheel, { passive: false });
  }

  move(changes) {
    Object.assign(this.camera, changes);
    this.redraw();
  }

  zoom(factor) {
    this.move({ zoom: Math.min(Math.max(this.camera.zoom * factor, 0.6), 3) });
  }

  /** Of these cells, the one nearest to the pointer within a margin; of those that it is on, the front one. */
  nearest({ offsetX, offsetY }, cells, margin) {
    let [best, least] = [null, margin];
    for (const cell of cells ?? []) {
      const reach = 0.55 * this.scale * this.solid.sizeOf(cell);
      const distance = Math.max(Math.hypot(this.xs[cell] - offsetX, this.ys[cell] - offsetY) - reach, 0);
      if (distance <= least) [best, least] = [cell, distance];
    }
    return best;
  }

  /** Work out where everything falls for this camera, and draw what does not change from row to row. */
  aim() {
    const { context, width, height } = prepare(this.backdrop);
    const { solid, camera } = this;
    const [cos, sin, flat, steep] = [
      Math.cos(camera.yaw),
      Math.sin(camera.yaw),
      Math.cos(camera.pitch),
      Math.sin(camera.pitch),
    ];
    const wide = width / 2 - (solid.labels.length ? 62 : 8);
    const scale = (this.scale =
      camera.zoom *
      Math.max(Math.min(wide / solid.radius, (height / 2 - 12) / (solid.height * flat + solid.radius * steep)), 0.1));
    const middle = width / 2 - (solid.labels.length ? 46 : 0);
    this.turn = ([x, up, y]) => [(x * cos + y * sin) * scale, ((y * cos - x * sin) * steep - up * flat) * scale];
    this.project = (point) => this.turn(point).map((offset, axis) => offset + (axis ? height / 2 : middle));
    if (this.xs?.length !== solid.count)
      [this.xs, this.ys, this.nearness] = [0, 1, 2].map(() => new Float32Array(solid.count));
    const { xs, ys, nearness } = this;
    for (let cell = 0, { places } = solid; cell < solid.count; cell++) {
      const x = places[3 * cell],
        up = places[3 * cell + 1],
        y = places[3 * cell + 2],
        forward = y * cos - x * sin;
      xs[cell] = middle + (x * cos + y * sin) * scale;
      ys[cell] = height / 2 + (forward * steep - up * flat) * scale;
      nearness[cell] = forward * flat + up * steep;
    }
    this.faces = [
      [
        [
          [-1, 1, -1],
          [1, 1, -1],
          [1, 1, 1],
          [-1, 1, 1],
        ],
        "rgba(255,255,255,0.3)",
      ],
      [
        [
          [-1, -1],
          [1, -1],
          [1, 1],
          [-1, 1],
        ].map(([x, up]) => [x, up, cos < 0 ? -1 : 1]),
        "rgba(0,0,0,0.04)",
      ],
      [
        [
          [-1, -1],
          [1, -1],
          [1, 1],
          [-1, 1],
        ].map(([y, up]) => [sin < 0 ? 1 : -1, up, y]),
        "rgba(0,0,0,0.24)",
      ],
    ];
    Object.assign(this, { sprites: {}, ratio: devicePixelRatio });
    if (!this.hidden.has("idle")) this.drawIdle(context);
    this.drawGuides(context, middle);
  }

  /** Many idle cells are single dots, set straight in the pixels. A few are small blocks. */
  drawIdle(context) {
    const blocks = this.solid.isCrowded ? 0 : this.solid.cells;
    const { width, height } = this.backdrop;
    const image = context.createImageData(width, height);
    const [pixels, tint] = [
      new Uint32Array(image.data.buffer),
      parseInt(palette.idle.slice(1).match(/../g).reverse().join(""), 16),
    ];
    const isSparse = this.solid.count < 20000;
    const [ink, dot, ratio] = [
      isSparse ? 130 : Math.min(7 * this.scale, 58),
      Math.round(devicePixelRatio * (isSparse ? 1.5 : 1)),
      devicePixelRatio,
    ];
    for (let cell = blocks, { xs, ys } = this; cell < xs.length; cell++) {
      const x = (xs[cell] * ratio) | 0,
        y = (ys[cell] * ratio) | 0;
      if (x < 0 || y < 0 || x + dot > width || y + dot > height) continue;
      for (let i = 0; i < dot * dot; i++) {
        const at = (y + ((i / dot) | 0)) * width + x + (i % dot);
        pixels[at] = (Math.min((pixels[at] >>> 24) + ink, 150) << 24) | tint;
      }
    }
    context.putImageData(image, 0, 0);
    context.globalAlpha = 0.3;
    for (let cell = 0; cell < blocks; cell++) this.stamp(context, cell, "idle", 0.6);
    context.globalAlpha = 1;
  }

  drawGuides(context, middle) {
    context.beginPath();
    sketch(context, this.solid.floor.map(this.project));
    context.fillStyle = palette["muted-wash"];
    context.fill();
    context.beginPath();
    for (const guide of this.solid.guides) sketch(context, guide.map(this.project));
    Object.assign(context, { strokeStyle: palette.idle, lineWidth: 1, globalAlpha: 0.5 });
    context.stroke();
    Object.assign(context, {
      fillStyle: palette.muted,
      font: "11px system-ui, sans-serif",
      textBaseline: "middle",
      globalAlpha: 1,
    });
    if (this.camera.pitch > 1.2) return;
    for (const { name, radius, height } of this.solid.labels)
      context.fillText(name, middle + (radius + 2) * this.scale, this.project([0, height, 0])[1]);
  }

  sprite(state, size) {
    const bySize = (this.sprites[state] ??= new Map());
    if (!bySize.has(size)) {
      const edge = (Math.max(size * this.scale, 2.5) / this.scale) * devicePixelRatio;
      const half = Math.ceil(0.87 * edge * this.scale) + 1;
      const context = new OffscreenCanvas(2 * half, 2 * half).getContext("2d");
      for (const [corners, shade] of this.faces) {
        context.beginPath();
        sketch(
          context,
          corners.map((corner) => this.turn(corner).map((offset) => half + (offset * edge) / 2)),
        );
        for (context.fillStyle of [palette[state], shade]) context.fill();
      }
      bySize.set(size, { image: context.canvas.transferToImageBitmap(), half });
    }
    return bySize.get(size);
  }

  stamp(context, cell, state, growth = 1) {
    const { ratio } = this;
    const { image, half } = this.sprite(state, this.solid.sizeOf(cell) * growth);
    const [x, y] = [Math.round(this.xs[cell] * ratio - half), Math.round(this.ys[cell] * ratio - half)];
    context.drawImage(image, x / ratio, y / ratio, (2 * half) / ratio, (2 * half) / ratio);
  }

  draw(scene, chosen) {
    if (this.solid?.region !== scene.region) {
      this.solid = new Solid(scene.region);
      this.camera = { ...this.solid.home };
    }
    const { context, width, height } = prepare(this.canvas);
    const aimed = JSON.stringify([
      scene.region.name,
      this.camera,
      width,
      height,
      devicePixelRatio,
      palette.card,
      this.hidden.has("idle"),
    ]);
    if (aimed !== this.aimed) this.aim();
    this.aimed = aimed;
    const states = new Map(
      [...scene.states, ...scene.inputs.map((cell) => [cell, "input"])].filter(([, state]) => !this.hidden.has(state)),
    );
    const inDepth = (cells) => [...cells].sort((a, b) => this.nearness[a] - this.nearness[b]);
    this.drawStems(context, scene);
    this.drawn = inDepth(states.keys());
    for (const cell of this.drawn) this.stamp(context, cell, states.get(cell));
    if (!chosen) return;
    if (chosen.synapses) {
      this.fade(context, width, height);
      this.drawSynapses(context, chosen);
      for (const cell of inDepth(chosen.synapses.heard)) this.stamp(context, cell, "source", 1.15);
      this.drawn.push(...chosen.synapses.heard);
    }
    this.stamp(context, chosen.cell, chosen.state, this.solid.isCrowded ? 1.8 : 1);
    context.beginPath();
    context.arc(
      this.xs[chosen.cell],
      this.ys[chosen.cell],
      Math.max(1.1 * this.scale * this.solid.sizeOf(chosen.cell), 13),
      0,
      2 * Math.PI,
    );
    Object.assign(context, { strokeStyle: palette.text, lineWidth: 2 });
    context.stroke();
  }

  fade(context, width, height) {
    Object.assign(context, { globalCompositeOperation: "destination-out", fillStyle: "rgba(0,0,0,0.72)" });
    context.fillRect(0, 0, width, height);
    context.globalCompositeOperation = "source-over";
  }

  /** A line up each active column, and its mark on the floor. */
  drawStems(context, { columns, region }) {
    for (const [column, state] of columns) {
      if (state === "predictive" || this.hidden.has(state)) continue;
      const [x, , y] = this.solid.places.subarray(3 * column * region.depth);
      const up = this.solid.height;
      context.fillStyle = context.strokeStyle = palette[state];
      context.beginPath();
      sketch(
        context,
        [
          [-0.5, -0.5],
          [0.5, -0.5],
          [0.5, 0.5],
          [-0.5, 0.5],
        ].map(([a, b]) => this.project([x + a, -up, y + b])),
      );
      context.globalAlpha = 0.55;
      context.fill();
      const [[left, bottom], [, top]] = [-up, up].map((height) => this.project([x, height, y]));
      context.globalAlpha = 0.35;
      context.fillRect(left - 0.5, top, 1, bottom - top);
    }
    context.globalAlpha = 1;
  }

  drawSynapses(context, { cell, synapses }) {
    const [x, y] = [this.xs[cell], this.ys[cell]];
    const lines = [
      [synapses.silent, palette.muted, 0.8, [3, 3]],
      [synapses.heard, palette.source, 1.4, []],
    ];
    for (const [sources, strokeStyle, lineWidth, dashes] of lines) {
      Object.assign(context, { strokeStyle, lineWidth, globalAlpha: 0.8 });
      context.setLineDash(dashes);
      for (const source of sources) {
        const [fromX, fromY] = [this.xs[source], this.ys[source]];
        context.beginPath();
        context.moveTo(fromX, fromY);
        context.quadraticCurveTo((fromX + x) / 2, (fromY + y) / 2 - Math.abs(fromX - x) / 4, x, y);
        context.stroke();
      }
    }
    Object.assign(context, { strokeStyle: palette.muted, lineWidth: 1, globalAlpha: 1 });
    for (const source of synapses.silent) context.strokeRect(this.xs[source] - 2.5, this.ys[source] - 2.5, 5, 5);
  }
}
