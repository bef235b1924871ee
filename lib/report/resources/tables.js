// A graph's launches, a kernel's plans, and its source.

// An exchange between chips is named after the launch that it serves.
function isExchange({name}) {
  const served = name.replace(/_(gather|collect)(_\d+)?$/, "");
  return served !== name && launches.some((launch) => launch.name === served);
}

function launchesSection(shown, select) {
  const longest = most(launches.map((launch) => launch.us));
  const bar = (launch) => html("div", {class: "stack"}, html("span", {
    style: `width:${100 * launch.us / longest}%;background:${pastel(Math.max(0, data.kernels.indexOf(launch.kernel)))}`}));
  const rows = launches.map((launch, i) => {
    const plan = !isExchange(launch) && launch.plan === launch.kernel?.chosen.plan && launch.kernel.chosen;
    return [i + 1, launch.name, time(launch.us), percent(launch.us / run.us), plan && time(plan.model_us),
            launch.coreCount, plan && plan.bottleneck, bar(launch)];
  });
  return section("launches", "Launches", "", "Choose one to see it in all that follows." +
    (launches.some(isExchange) ? " A modelled time includes the exchanges around its launch." : ""),
    table(["#", "Kernel", "#Simulated", "#Share", "#Model", "#Cores", "Bottleneck", "*"], rows, (i) => ({
      class: launches[i] === shown ? "choice chosen" : "choice", tabindex: 0,
      onclick: () => select(launches[i]),
      onkeydown: (event) => event.key === "Enter" && select(launches[i]),
    })));
}

// Decisions that the chosen plan does not share are bold.
function spelling(plan, chosen) {
  const shared = new Set(chosen.plan.split(" "));
  return html("code", {}, plan.plan.split(" ").map((word) => [shared.has(word) ? word : html("b", {}, word), " "]));
}

function plansSection(kernel) {
  const {chosen} = kernel, isChosen = (plan) => plan.plan === chosen.plan;
  const plans = kernel.plans.some(isChosen) ? kernel.plans : [...kernel.plans, chosen];
  const why = (plan, i) => plan.why_it_lost ??
    (i ? "The plan in use, which is not among the search's best." : "The model's best.");
  const rows = plans.map((plan, i) => [
    i < kernel.plans.length ? i + 1 : "", time(plan.model_us), percent(kernel.bound_us / plan.model_us),
    plan.bottleneck, plan.cores_used, bytes(plan.local_peak_bytes), bytes(plan.dram_bytes),
    [spelling(plan, chosen), html("div", {}, why(plan, i))]]);
  return section("plans", "Plans, and why they lost", "",
    `Modelled; ${plural(kernel.plans_tried, "plan")} tried${kernel.proved_best ? ", and the first proved best" : ""}. ` +
    "The shaded one is shown on this page. Give any of them to --plan.",
    table(["#", "#Model", "#Of bound", "Bottleneck", "#Cores", "#Local", "#Off chip", "*Plan"], rows,
      (i) => ({class: isChosen(plans[i]) ? "chosen" : ""})),
    kernel.slow_paths.length > 0 && table(["#Model", "Source", "*Slow path"], kernel.slow_paths.map((path) =>
      [time(path.model_us), `${path.file ?? "-"}:${path.line}`, path.what])));
}

function sourceSection(launch) {
  const names = launch.threads.map((thread) => thread.source);
  const line = (text) => {
    const [, code, comment] = text.match(/^(.*?)(\/\/.*)?$/s);
    return html("span", {}, code, comment && html("i", {}, comment));
  };
  return section("kernels", "Kernels", "", "The C that was simulated, one file for each thread.",
    names.length > 0 && chooser(names, Math.max(0, launch.threads.findIndex((thread) => thread.mover === undefined)), (i) =>
      html("div", {class: "scroll"}, html("pre", {}, data.sources[names[i]].trimEnd().split("\n").map(line)))));
}
