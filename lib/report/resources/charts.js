// The roofline and the map of local memory.
const PLOT = {width: 620, height: 330, left: 52, right: 24, top: 12, bottom: 40};

// A logarithmic scale over whole powers of ten.
function logScale(values, from, to) {
  const logs = values.map(Math.log10);
  const low = Math.floor(Math.min(...logs) - 0.1), high = Math.ceil(Math.max(...logs) + 0.1);
  const scale = (value) => from + (Math.log10(value) - low) / (high - low) * (to - from);
  scale.ticks = range(high - low + 1).map((i) => 10 ** (low + i));
  return scale;
}

// Each kernel as simulated, and the other plans of the one that is shown as modelled.
function rooflinePoints(shown) {
  const point = (kernel, plan, us, what) => ({
    intensity: kernel.operations / plan.dram_bytes, tflops: kernel.operations / us / 1e6,
    what: `${what}: ${time(us)}`,
  });
  const others = (shown?.plans ?? []).map((plan, i) =>
    ({...point(shown, plan, plan.model_us, `plan ${i + 1}, modelled`), colour: KINDS[WAITING].colour, radius: 4}));
  const simulated = data.kernels.map((kernel, i) => {
    const own = launches.filter((launch) => launch.kernel === kernel);
    const count = own.filter((launch) => launch.plan === kernel.chosen.plan).length;
    const exchanges = data.one_chip ? kernel.exchange_us : 0;
    return {...point(kernel, kernel.chosen, sum(own.map((launch) => launch.us)) / count + exchanges,
                     `${kernel.name || data.manifest.name}, simulated`),
            colour: kernel === shown ? KINDS[0].colour : pastel(i), radius: kernel === shown ? 7 : 5};
  });
  return [...others, ...simulated].filter(({intensity, tflops}) =>
    [intensity, tflops].every((value) => value > 0 && Number.isFinite(value)));
}

function rooflineSection(launch) {
  const points = rooflinePoints(launch.kernel), peak = machine.peak_tflops[launch.fidelity];
  const slope = machine.offchip_gb_per_s / 1e3, ridge = peak / slope;
  if (!points.length)
    return section("roofline", "Roofline", "half", "No arithmetic on tiles is counted here, so there is no point to plot.");
  const x = logScale([ridge / 4, ridge * 2, ...points.map((p) => p.intensity)], PLOT.left, PLOT.width - PLOT.right);
  const y = logScale([peak, peak / 5, ...points.map((p) => p.tflops)], PLOT.height - PLOT.bottom, PLOT.top);
  const [left, right, floor] = [x.ticks[0], x.ticks.at(-1), y.ticks[0]], foot = Math.max(left, floor / slope);
  const text = (px, py, anchor, words, more = {}) => svg("text", {x: px, y: py, "text-anchor": anchor, ...more}, words);
  const vector = machine.vector_tflops;
  return section("roofline", "Roofline", "half",
    "Operations on elements, against the modelled off-chip traffic that they take.",
    html("div", {class: "bar"}, key(KINDS[0].colour, "this kernel, simulated"), key(KINDS[WAITING].colour, "its plans, modelled")),
    svg("svg", {viewBox: `0 0 ${PLOT.width} ${PLOT.height}`},
      x.ticks.map((v) => [svg("path", {d: `M${x(v)} ${PLOT.top}V${y(floor)}`, class: "rule"}),
                          text(x(v), y(floor) + 15, "middle", rounded(v))]),
      y.ticks.map((v) => [svg("path", {d: `M${x(left)} ${y(v)}H${x(right)}`, class: "rule"}),
                          text(x(left) - 6, y(v) + 4, "end", rounded(v))]),
      text((x(left) + x(right)) / 2, PLOT.height - 6, "middle", "operations for each off-chip byte"),
      text(-PLOT.height / 2 + 14, 10, "middle", "TFLOP/s", {transform: "rotate(-90)"}),
      svg("path", {d: `M${x(foot)} ${y(foot * slope)}L${x(ridge)} ${y(peak)}H${x(right)}`, class: "ink", "stroke-width": 2}),
      text(x(right) - 4, y(peak) - 9, "end", `matrix ${rounded(peak)} TFLOP/s`),
      text(x(ridge / 2) - 8, y(peak / 2) - 4, "end", rate(machine.offchip_gb_per_s)),
      vector > floor && vector < peak && [
        svg("path", {d: `M${x(Math.max(left, vector / slope))} ${y(vector)}H${x(right)}`, class: "ink", "stroke-dasharray": "4 4"}),
        text(x(right) - 4, y(vector) - 6, "end", `vector ${rounded(vector)} TFLOP/s`)],
      points.map((p) => svg("circle", {cx: x(p.intensity), cy: y(p.tflops), r: p.radius, fill: p.colour,
        style: "stroke:var(--card)", tip: `${p.what}\n${rounded(p.tflops)} TFLOP/s at ${rounded(p.intensity)} a byte`}))));
}

function memorySection(launch) {
  const size = (buffer) => buffer.tiles * buffer.tile_bytes, buffers = launch.buffers ?? [];
  const used = sum(buffers.map(size)), parts = [];
  let end = 0;
  const add = (name, length, colour) => {
    if (length > 0)
      parts.push(html("span", {style: `width:${100 * length / machine.local_bytes}%;background:${colour}`,
                               tip: `${name}: ${bytes(length)}`}, length > machine.local_bytes / 40 && name));
    end += Math.max(length, 0);
  };
  buffers.forEach((buffer, i) => {
    add("reserved", buffer.address - end, GREY);
    add(buffer.name, size(buffer), pastel(i));
  });
  if (launch.shard_bytes) {
    add("free", machine.local_bytes - launch.shard_bytes - end, "none");
    add("tensors", launch.shard_bytes, KINDS[2].colour);
  }
  return section("memory", "Local memory", "",
    `Buffers take ${bytes(used)} of each core's ${bytes(machine.local_bytes)}` +
    (launch.shard_bytes ? `, and tensors that lie there up to ${bytes(launch.shard_bytes)}.` : "."),
    html("div", {class: "stack tall"}, parts),
    table(["Buffer", "Format", "Holds", "#Pages", "#Size", "#Address", "*"], buffers.map((buffer, i) =>
      [[key(pastel(i), ""), buffer.name], buffer.format, buffer.layout, buffer.tiles, bytes(size(buffer)),
       `0x${buffer.address.toString(16)}`, ""])));
}
