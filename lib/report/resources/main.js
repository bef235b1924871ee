// Puts the page together, and keeps its sections at one launch and one stretch of time.
const main = document.querySelector("main");

// A launch is named after its kernel, with a suffix where there are several.
const launches = run?.launches.map((launch, i) => {
  const declared = data.manifest.kernels[i];
  const named = data.kernels.filter(({name}) => !name || `${declared.name}_`.startsWith(`${name}_`));
  return {...declared, ...launch, kernel: named.at(-1),
          coreCount: product(declared.cores.filter((_, d) => !data.one_chip || !machine.dimensions[d].chips)),
          us: launch.end - launch.launched};
});

function heading(title, note, figures, verdict) {
  document.title = title;
  return html("header", {}, html("h1", {}, title), html("p", {}, note), html("div", {class: "figures"}, figures),
    verdict && html("p", {class: "verdict"}, verdict));
}

function machineHeading() {
  const peaks = Object.entries(machine.peak_tflops);
  const bisection = (name, gb) => gb > 0 && figure(name, rate(gb), "each way");
  return heading(machine.name, "Peak rates, from the description.", [
    figure("Cores", machine.cores, `${machine.grid.join(" × ")} at ${machine.clock_ghz} GHz`),
    figure("Matrix", `${rounded(peaks.at(-1)[1])} TFLOP/s`,
      machine.has_fidelities && `at ${peaks.at(-1)[0]}; ${rounded(peaks[0][1])} at ${peaks[0][0]}`),
    figure("Vector", `${rounded(machine.vector_tflops)} TFLOP/s`, "of additions"),
    figure("Local memory", bytes(machine.local_bytes), "a core"),
    figure("Off chip", rate(machine.offchip_gb_per_s), `${plural(machine.banks, "bank")} of ${bytes(machine.bank_bytes)}`),
    bisection("Bisection of a chip", machine.bisection_gb_per_s),
    bisection("Bisection of the slice", machine.chip_bisection_gb_per_s)]);
}

function verdict() {
  const shares = activityShares(computeTrack, launches), whole = [0, run.us];
  const of = (...kinds) => percent(sum(shares.filter(({kind}) => kinds.includes(kind)).map(({share}) => share)));
  const wait = shares.find(({kind}) => kind === WAITING);
  const busiest = (loads) => percent(most(loads.map((load) => busyShare(load, whole))));
  return `The cores in use multiply for ${of(0)} of the time, do other work for ${of(1, 2, 3)} and wait for ${of(WAITING)}` +
    `${wait?.share >= 0.01 ? ` (${percent(wait.share)}: ${wait.name})` : ""}. ` +
    `The busiest bank is busy for ${busiest(run.banks)}` +
    `${run.links.some(Boolean) ? `, and the busiest link for ${busiest(run.links)}` : ""}.`;
}

function programHeading() {
  const {whole} = data, only = data.kernels.length === 1 && data.kernels[0].chosen.plan;
  return heading(`${data.manifest.name} on ${machine.name}`,
    [only ? html("code", {}, only) : `${launches.length} launches of ${plural(data.kernels.length, "kernel")}`,
     machine.has_fidelities && launches.length > 0 && `, at ${launches[0].fidelity}`], [
      figure("Simulated", time(run.us), data.one_chip ? "one chip, without exchanges" : "by running the kernels"),
      figure("Model", time(whole.model_us), "the planner's estimate"),
      figure("Bound", time(whole.bound_us),
        data.one_chip ? "what no plan can beat" : `${percent(whole.bound_us / run.us || 0)} of simulated`),
      figure("Off-chip traffic", bytes(whole.dram_bytes), "modelled"),
      figure("Cores", whole.cores_used, `of ${machine.cores}`),
      figure("Local memory", bytes(whole.local_peak_bytes), `of ${bytes(machine.local_bytes)} a core`)],
    launches.length > 0 && verdict());
}

function show(...sections) {
  for (const node of sections.filter(Boolean)) {
    const old = document.getElementById(node.id), offset = old?.querySelector(".scroll")?.scrollTop;
    if (old) old.replaceWith(node);
    else main.append(node);
    if (node.id === "launches" && offset) node.querySelector(".scroll").scrollTop = offset;
  }
  document.getElementById("timeline").paint();
}

const zoom = (span) => show(heatSection(span), timelineSection(span, zoom));

function select(launch, span = [launch.launched, launch.end]) {
  show(launches.length > 1 && launchesSection(launch, (other) => select(other)), mappingSection(launch),
    heatSection(span), timelineSection(span, zoom), breakdownSection(launch), rooflineSection(launch),
    memorySection(launch), launch.kernel && plansSection(launch.kernel), sourceSection(launch));
}

main.append(run ? programHeading() : machineHeading());
if (run && launches.length) {
  select(launches.reduce((a, b) => b.us > a.us ? b : a), [0, run.us]);
  const repaint = () => document.getElementById("timeline").paint();
  addEventListener("resize", repaint);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", repaint);
} else {
  main.append(machineSection());
}
