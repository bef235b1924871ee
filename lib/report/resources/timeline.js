// Every thread of every core over time, and where that time goes.
const GUTTER = 110, RULER = 20, BAND_GAP = 8, CHART_HEIGHT = 34, LAUNCH_HEIGHT = 18;
const tracks = run?.tracks.filter((track) => track.rows.length) ?? [];
const columnAt = (us) => Math.min(run.columns - 1, Math.floor(us / run.us * run.columns));

// A cell is three digits: the kind of work and how busy, then the longest activity.
const cellKind = (row, column) => digitAt(row, 3 * column) >> 4;
const cellShare = (row, column) => (digitAt(row, 3 * column) & 15) / 15;
const cellName = (row, column) =>
  run.names[64 * digitAt(row, 3 * column + 1) + digitAt(row, 3 * column + 2) - 1] ?? "nothing";

// The track that computes is the one with the most matrix and vector work.
const computeTrack = (() => {
  const work = run?.tracks.map(() => 0) ?? [];
  for (const launch of run?.launches ?? [])
    for (const [track, , kind, us] of launch.activities) work[track] += kind < 2 ? us : us * 1e-9;
  return run?.tracks[work.indexOf(most(work))];
})();
const computeRows = new Map(computeTrack?.rows);
const trackOrder = (track) => track === computeTrack ? 0 : track.name === "pack" ? 1 : 2;
tracks.sort((a, b) => trackOrder(a) - trackOrder(b));

function coreBusyShare(core, [start, end]) {
  const row = computeRows.get(core), first = columnAt(start), count = columnAt(end) - first + 1;
  return row ? sum(range(count).map((i) => cellShare(row, first + i))) / count : 0;
}

// One pixel for each cell.
function trackImage(track) {
  const image = new ImageData(run.columns, track.rows.length);
  const colours = KINDS.map(({colour}) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16)));
  track.rows.forEach(([, row], y) => {
    for (let x = 0; x < run.columns; x++) {
      const at = 4 * (y * run.columns + x);
      image.data.set(colours[cellKind(row, x)], at);
      image.data[at + 3] = 255 * cellShare(row, x) ** 0.7; // or light work would not show
    }
  });
  const canvas = html("canvas", {width: image.width, height: image.height});
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

// A band has a name and a height, paints itself over the given stretch of time, and has a tip.
function trackBand(track) {
  const image = trackImage(track), count = track.rows.length;
  return {
    name: track.name, note: plural(count, "core"),
    height: Math.min(count * Math.max(1, Math.min(30, Math.floor(130 / count))), 260),
    paint(pen, xOf, height) {
      pen.imageSmoothingEnabled = false;
      pen.drawImage(image, xOf(0), 0, xOf(run.us) - xOf(0), height);
    },
    tip(us, depth) {
      const [core, row] = track.rows[Math.floor(depth * count)], column = columnAt(us);
      return `${coreName(core)}, ${track.name}\nbusy ${percent(cellShare(row, column))}; mostly: ${cellName(row, column)}`;
    },
  };
}

function loadBand(name, loads, combine) {
  const used = loads.filter(Boolean);
  if (!used.length) return [];
  const shares = range(used[0][1].length).map((i) => combine(used.map((load) => digitAt(load[1], i) / 63)));
  return {
    name, height: CHART_HEIGHT,
    paint(pen, xOf, height) {
      shares.forEach((share, i) => {
        const [left, right] = [i, i + 1].map((edge) => Math.round(xOf(edge * run.period_us)));
        pen.fillStyle = heat(share);
        pen.fillRect(left, height * (1 - share), right - left, height * share);
      });
    },
    tip: (us) => `${name}: busy ${percent(shares[Math.floor(us / run.period_us)] ?? 0)}`,
  };
}

const launchBand = () => ({
  name: "kernel", height: LAUNCH_HEIGHT,
  paint(pen, xOf, height) {
    for (const {name, start, end, kernel} of launches) {
      const left = Math.max(xOf(start), GUTTER), width = xOf(end) - left;
      pen.fillStyle = pastel(Math.max(0, data.kernels.indexOf(kernel)));
      pen.fillRect(left, 0, Math.max(width, 0), height);
      pen.fillStyle = "#17202e";
      if (width > 8 && pen.measureText(name).width < width - 8) pen.fillText(name, left + 4, 13);
    }
  },
  tip: (us) => launches.filter(({start, end}) => start <= us && us <= end).map(({name}) => name).join(" + ") || "launching",
});

const bands = run && [
  launchBand(), ...tracks.map(trackBand),
  loadBand("banks", run.banks, (shares) => sum(shares) / machine.banks),
  loadBand("busiest link", run.links, most),
].flat();
bands?.reduce((top, band) => (band.top = top) + band.height + BAND_GAP, RULER);

function ticks(start, end) {
  const rough = (end - start) / 7, power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  return range(8).map((i) => (Math.ceil(start / step) + i) * step).filter((us) => us <= end);
}

function paintTimeline(canvas, [start, end], marked) {
  const width = canvas.clientWidth, height = bands.at(-1).top + bands.at(-1).height;
  const colour = (name) => getComputedStyle(canvas).getPropertyValue(name);
  const xOf = (us) => GUTTER + (us - start) / (end - start) * (width - GUTTER);
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  pen.fillStyle = colour("--dim");
  for (const us of ticks(start, end)) {
    pen.fillRect(xOf(us), 4, 1, RULER - 6);
    if (xOf(us) < width - 60) pen.fillText(`${rounded(us, 7)} µs`, xOf(us) + 4, 13);
  }
  for (const band of bands) {
    pen.save();
    pen.translate(0, band.top);
    pen.fillStyle = colour("--ink");
    pen.fillText(band.name, 0, 13, GUTTER - 6);
    pen.fillStyle = colour("--dim");
    if (band.note && band.height >= 30) pen.fillText(band.note, 0, 28);
    pen.rect(GUTTER, 0, width - GUTTER, band.height);
    pen.fillStyle = colour("--faint");
    pen.fill();
    pen.clip();
    band.paint(pen, xOf, band.height);
    pen.restore();
    pen.beginPath();
  }
  pen.fillStyle = "#7f8ca855";
  if (marked) pen.fillRect(xOf(marked[0]), RULER, xOf(marked[1]) - xOf(marked[0]), height);
}

function timelineSection(span, zoom) {
  const timeAt = (event) => span[0] + (span[1] - span[0]) *
    Math.max(0, Math.min(1, (event.offsetX - GUTTER) / (canvas.clientWidth - GUTTER)));
  let anchor = null;
  const canvas = html("canvas", {
    tip(event) {
      const band = bands.find(({top, height}) => event.offsetY >= top && event.offsetY < top + height);
      if (!band || event.offsetX < GUTTER) return "";
      return `${time(timeAt(event))}\n${band.tip(timeAt(event), (event.offsetY - band.top) / band.height)}`;
    },
    onpointerdown(event) {
      anchor = timeAt(event);
      canvas.setPointerCapture(event.pointerId);
    },
    onpointermove(event) {
      if (anchor !== null) paintTimeline(canvas, span, [anchor, timeAt(event)]);
    },
    onpointerup(event) {
      const chosen = [anchor ?? timeAt(event), timeAt(event)].sort((a, b) => a - b);
      anchor = null;
      if (chosen[1] - chosen[0] > (span[1] - span[0]) / 200) zoom(chosen);
      else paintTimeline(canvas, span);
    },
  });
  const node = section("timeline", "Timeline", "",
    "Simulated. Each line is one core. Drag to zoom: the links and banks above follow. --trace gives finer detail.",
    html("div", {class: "bar"}, KINDS.map(({name, colour}, kind) => key(kind === WAITING ? "var(--faint)" : colour, name)),
      (span[0] > 0 || span[1] < run.us) && html("button", {class: "push", onclick: () => zoom([0, run.us])}, "Show the whole run")),
    canvas);
  node.paint = () => paintTimeline(canvas, span);
  return node;
}

// What a track does in some launches, as shares of their cores' time, the largest first.
function activityShares(track, among) {
  const totals = new Map(), whole = sum(among.map((launch) => (launch.end - launch.start) * launch.coreCount));
  for (const launch of among)
    for (const [number, name, kind, us] of launch.activities)
      if (run.tracks[number] === track)
        totals.set(name, {name: run.names[name], kind, share: (totals.get(name)?.share ?? 0) + us / whole});
  return [...totals.values()].sort((a, b) => b.share - a.share);
}

function breakdownSection(launch) {
  const describe = ({name, share}) => `${name} ${percent(share)}`;
  const threads = tracks.map((track) => {
    const shares = activityShares(track, [launch]);
    return shares.length > 0 && html("div", {class: "thread"}, track.name,
      html("div", {class: "stack"}, [...shares].sort((a, b) => a.kind - b.kind).map((activity) =>
        html("span", {style: `width:${100 * activity.share}%;background:${KINDS[activity.kind].colour}`,
                      tip: describe(activity)}))),
      html("small", {}, shares.filter(({share}, i) => !i || share >= 0.01).slice(0, 5).map(describe).join(" · ")));
  });
  return section("breakdown", "Where the time goes", "half",
    "Simulated, and averaged over the kernel's cores. What is left of a bar is idle.", threads);
}
