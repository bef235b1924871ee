// The machine from above: where a plan puts its work, and how busy the links and banks are.
const CELL = 34, PITCH = 50, CHIP_GAP = 34, MARGIN = 12, LANE = 4.4;
const extents = machine.dimensions.map((dimension) => dimension.extent);
const nodePosition = (node) => placeOf(node, extents);
const coreNodes = new Set(machine.core_nodes), bankNodes = new Set(machine.bank_nodes);

// A chip's first dimension runs across and its second down. Any other is folded into rows, to keep
// the whole nearly square. The chips are laid out likewise.
const layout = (() => {
  let size = [PITCH, PITCH], chip;
  const steps = [];
  for (const chips of [false, true]) {
    chip = size.map((length) => length - PITCH + CELL);
    machine.dimensions.filter((dimension) => dimension.chips === chips).forEach(({extent}, i) => {
      const strides = size.map((length) => length + (chips || i > 1 ? CHIP_GAP * Math.max(i, 1) : 0));
      const across = [extent, 1][i] ?? Math.min(extent, Math.ceil(Math.sqrt(extent * size[1] / size[0])));
      steps.push({way: i % 2, isFolded: i > 1, chips,
                  offset: (at) => [at % across * strides[0], Math.floor(at / across) * strides[1]]});
      size = [size[0] + (across - 1) * strides[0], size[1] + (Math.ceil(extent / across) - 1) * strides[1]];
    });
  }
  return {size, steps, chip};
})();

const MAP_WIDTH = layout.size[0] > 1000 ? "" : "half";

// The box of a node, or of its whole chip.
function boxOf(node, ofChip) {
  const corner = [0, 0], pad = ofChip ? 7 : 0;
  nodePosition(node).forEach((position, d) => {
    const {offset, chips} = layout.steps[d];
    if (chips || !ofChip) offset(position).forEach((length, way) => { corner[way] += length; });
  });
  const [width, height] = (ofChip ? layout.chip : [CELL, CELL]).map((length) => length + 2 * pad);
  return {x: corner[0] - pad, y: corner[1] - pad, width, height, rx: ofChip ? 7 : 4};
}

// Where a core and a bank share a node, the bank is a strip along the bottom.
function coreBox(core) {
  const node = machine.core_nodes[core];
  return {...boxOf(node), height: bankNodes.has(node) ? CELL - 9 : CELL};
}
function bankBox(node) {
  const box = boxOf(node);
  return coreNodes.has(node) ? {...box, y: box.y + CELL - 7, height: 7, rx: 3} : {...box, rx: CELL / 2};
}

function label(box, lines) {
  if (box.height < 20 || machine.cores > 400) return [];
  return lines.map((line, i) => svg("text", {
    class: "on", x: box.x + box.width / 2, y: box.y + box.height / 2 + 4 + 11 * (i - (lines.length - 1) / 2),
    ...(line.length > 5 && {textLength: CELL - 3, lengthAdjust: "spacingAndGlyphs"}),
  }, line));
}

// `coreStyle` and `bankStyle` give a colour, a tip and lines of text; `between` goes under them.
function drawMachine(coreStyle, bankStyle, between) {
  const margin = MARGIN + (machine.chips > 1 ? 12 : 0);
  const [width, height] = layout.size.map((length) => length - PITCH + CELL + 2 * margin);
  const cell = (box, {colour, tip, lines = []}) =>
    [svg("rect", {...box, style: `fill:${colour}`, tip}), label(box, lines)];
  const chips = range(machine.chips > 1 ? machine.chips : 0).map((chip) =>
    svg("rect", {...boxOf(machine.core_nodes[chip * machine.cores / machine.chips], true), class: "rule"}));
  const routers = range(product(extents)).filter((node) => !coreNodes.has(node) && !bankNodes.has(node))
    .map((node) => boxOf(node))
    .map(({x, y}) => svg("rect", {x: x + 3, y: y + 3, width: CELL - 6, height: CELL - 6, rx: 4,
                                  class: "ink", opacity: 0.25, "stroke-dasharray": "2 3"}));
  const banksAt = (node) => range(machine.banks).filter((bank) => machine.bank_nodes[bank] === node);
  return svg("svg", {viewBox: `${-margin} ${-margin} ${width} ${height}`,
                     style: `max-width:${2.2 * width}px;max-height:${machine.cores > 400 ? 900 : 560}px`},
    chips, routers, between,
    range(machine.cores).map((core) => cell(coreBox(core), coreStyle(core))),
    [...bankNodes].map((node) => cell(bankBox(node), bankStyle(banksAt(node)))));
}

const plainBank = (banks) => ({colour: GREY, lines: [`B${banks[0]}${banks[1] ? "+" : ""}`],
                               tip: `bank ${banks.join(", ")}: ${bytes(machine.bank_bytes)}`});

//===--- Links ---===//

// A link between neighbours is a line in its own lane. Any other leaves as a stub and arrives as one.
function linkPath([, network, from, to]) {
  const start = nodePosition(from), end = nodePosition(to);
  const d = start.findIndex((position, i) => position !== end[i]);
  const {way, chips, isFolded} = layout.steps[d], distance = end[d] - start[d];
  const wraps = Math.abs(distance) > 1 && 2 * Math.abs(distance) > extents[d];
  const sign = Math.sign(distance) * (wraps ? -1 : 1);
  const isLong = isFolded || (!wraps && Math.abs(distance) > 1);
  const lane = sign * LANE * ((chips ? 1 : 0.6 + network) + (isLong ? 2.2 : 0));
  const point = (node, side, beyond) => {
    const {x, y, width, height} = boxOf(node, chips), half = [width / 2, height / 2];
    const at = [x + half[0], y + half[1]];
    at[way] += side * (half[way] + beyond);
    at[1 - way] += lane;
    return at;
  };
  const stub = chips ? 12 : 7;
  return wraps || isLong
    ? `M${point(from, sign, 0)}L${point(from, sign, stub)}M${point(to, -sign, stub)}L${point(to, -sign, 0)}`
    : `M${point(from, sign, 0)}L${point(to, -sign, 0)}`;
}

// A link between chips is named by the chips.
function linkName([, network, from, to]) {
  const chipOf = (node) => nodePosition(node).filter((_, d) => machine.dimensions[d].chips).join(", ");
  const name = chipOf(from) === chipOf(to) ? (node) => nodePosition(node).join(", ") : chipOf;
  return `${machine.networks[network]} (${name(from)}) → (${name(to)})`;
}

// The buttons choose among the networks that have links to show.
function networkChooser(draw, ...beside) {
  const networks = [...new Set(machine.links.map((link) => link[1]))];
  const names = networks.length > 1 ? ["all networks", ...networks.map((n) => machine.networks[n])] : [];
  return chooser(names, 0, (choice) =>
    draw(machine.links.filter((link) => !choice || link[1] === networks[choice - 1])), beside);
}

function machineSection() {
  const draw = (links) => drawMachine(
    (core) => ({colour: pastel(0), tip: coreName(core), lines: [coreCoordinates(core).join(",")]}), plainBank,
    links.map((link) => svg("path", {d: linkPath(link), stroke: KINDS[link[1]].colour, "stroke-width": 3,
                                     tip: `${linkName(link)}\n${rate(link[4])}`})));
  return section("machine", "Cores, banks and links", "",
    "Round nodes are banks, and dotted ones only route. Stubs are links that wrap round or skip nodes.",
    networkChooser(draw, [...new Set(machine.links.map((link) => link[1]))]
      .map((n) => key(KINDS[n].colour, machine.networks[n]))));
}

function heatSection(span) {
  const bankRate = machine.offchip_gb_per_s / machine.banks;
  const bankStyle = (banks) => {
    const shares = banks.map((bank) => busyShare(run.banks[bank], span));
    return {colour: heat(most(shares)), lines: [percent(most(shares))],
            tip: banks.map((bank, i) => `bank ${bank}: busy ${percent(shares[i])}; peak ${rate(bankRate)}`).join("\n")};
  };
  const coreStyle = (core) => {
    const share = coreBusyShare(core, span);
    return {colour: `color-mix(in srgb, ${KINDS[0].colour} ${Math.round(55 * share)}%, var(--faint))`,
            tip: `${coreName(core)}: computes for ${percent(share)}`};
  };
  const drawLink = (link) => {
    const share = busyShare(run.links[link[0]], span);
    return svg("path", {d: linkPath(link), "stroke-width": share ? 2.5 + 3.5 * share : 1.5,
                        style: `stroke:${share ? heat(share) : "var(--faint)"}`,
                        tip: `${linkName(link)}\nbusy ${percent(share)}: ${rate(share * link[4])} of ${rate(link[4])}`});
  };
  const busiest = (links) => {
    const top = (items, count) => items.filter(([, share]) => share).sort((a, b) => b[1] - a[1]).slice(0, count);
    const rows = [...top(run.banks.map((load, bank) => [`bank ${bank}`, busyShare(load, span), bankRate]), 1),
                  ...top(links.map((link) => [linkName(link), busyShare(run.links[link[0]], span), link[4]]), 3)];
    return table(["*Busiest", "#Busy", "#Peak"], rows.map(([name, share, gb]) => [name, percent(share), rate(gb)]));
  };
  const scale = html("span", {class: "key push"}, "idle",
    html("i", {class: "scale", style: `background:linear-gradient(90deg,${HEAT.map((c) => `rgb(${c})`)})`}), "always busy");
  return section("heat", "Links and banks", MAP_WIDTH,
    `Simulated, ${time(span[0])} to ${time(span[1])}. Bluer cores compute for longer.`,
    networkChooser((links) => [drawMachine(coreStyle, bankStyle, links.map(drawLink)), busiest(links)], scale));
}

//===--- The mapping ---===//

// A core's coordinates within the launch's box of cores, or null if it lies outside.
function withinLaunch(launch, core) {
  const at = coreCoordinates(core).map((coordinate, d) => coordinate - (launch.origin?.[d] ?? 0));
  return at.every((coordinate, d) => coordinate >= 0 && coordinate < (launch.cores[d] ?? 1)) ? at : null;
}

// Its place among the cores that each axis is spread over.
function axisPlaces(kernel, at) {
  const places = kernel.axes.map(() => 0), weights = kernel.axes.map(() => 1);
  kernel.spreads.forEach((spreads, d) => {
    placeOf(at[d], spreads.map(([, cores]) => cores)).forEach((place, i) => {
      const [axis, cores] = spreads[i];
      places[axis] += place * weights[axis];
      weights[axis] *= cores;
    });
  });
  return places;
}

function describeShare(axis, place) {
  const perChip = axis.chip_cores || axis.cores;
  const block = Math.floor(place / perChip) * axis.trips * perChip + place % perChip;
  const first = axis.run ? place * axis.run : block * axis.block;
  if (first >= axis.extent) return `${axis.name}: nothing`;
  const text = `${axis.name}: ${first} to ${Math.min(first + (axis.run || axis.block), axis.extent) - 1}`;
  return axis.run || axis.trips === 1 ? text : `${text}, the first of up to ${axis.trips} blocks`;
}

const groupSize = (stream) => product(stream.group.map((size) => size || 1));

function groupOutlines(launch, stream) {
  const groups = new Map();
  for (const core of range(groupSize(stream) > 1 ? machine.cores : 0)) {
    const name = withinLaunch(launch, core)?.map((at, d) => Math.floor(at / (stream.group[d] || 1))).join();
    if (name) groups.set(name, [groups.get(name)?.[0] ?? core, core]);
  }
  return [...groups.values()].map(([first, last]) => {
    const [a, b] = [first, last].map((core) => boxOf(machine.core_nodes[core]));
    return svg("rect", {x: a.x - 4, y: a.y - 4, width: b.x - a.x + CELL + 8, height: b.y - a.y + CELL + 8,
                        rx: 7, class: "ink", opacity: 0.55});
  });
}

function drawMapping(launch, kernel, stream) {
  const spread = range(kernel?.axes.length ?? 0).filter((axis) => kernel.axes[axis].cores > 1);
  const colours = new Map();
  const coreStyle = (core) => {
    const at = withinLaunch(launch, core);
    if (!at) return {colour: "var(--faint)", tip: `${coreName(core)}: not used`};
    if (!stream) return {colour: pastel(0), tip: coreName(core)};
    const places = axisPlaces(kernel, at), blocks = stream.axes.map((axis) => places[axis]).join();
    if (!colours.has(blocks)) colours.set(blocks, pastel(colours.size));
    return {colour: colours.get(blocks),
            lines: spread.slice(0, 3).map((axis) => `${kernel.axes[axis].name}${places[axis]}`),
            tip: [coreName(core), ...spread.map((axis) => describeShare(kernel.axes[axis], places[axis]))].join("\n")};
  };
  return drawMachine(coreStyle, plainBank, stream ? groupOutlines(launch, stream) : []);
}

function describeStream(stream) {
  if (stream.stores) return `Stored through ${stream.mover}.`;
  return groupSize(stream) > 1
    ? `Read once for each outlined group of ${groupSize(stream)} cores, through ${stream.mover}.`
    : `Each core reads its own, through ${stream.mover}.`;
}

function mappingSection(launch) {
  const kernel = launch.kernel?.axes && launch.plan === launch.kernel.chosen.plan ? launch.kernel : null;
  const streams = [...new Map(kernel?.streams.map((stream) => [stream.name, stream])).values()];
  if (!streams.length)
    return section("mapping", "Mapping", MAP_WIDTH, "The cores that this kernel uses.", drawMapping(launch));
  const first = Math.max(0, streams.findIndex((stream) => groupSize(stream) > 1));
  return section("mapping", "Mapping", MAP_WIDTH,
    "Cores of one colour use the same blocks of the chosen tensor.",
    chooser(streams.map((stream) => stream.name), first, (i) =>
      [drawMapping(launch, kernel, streams[i]), html("p", {}, describeStream(streams[i]))]),
    table(["*Axis", "#Extent", "#Block", "#Cores", "#Trips"], kernel.axes.map((axis) =>
      [`${axis.name} (${axis.kind})`, axis.extent, axis.block, axis.cores, axis.trips])));
}
