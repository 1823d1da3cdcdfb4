// Every page works without this. It only spares clicks and shortens addresses.
for (const form of document.forms) {
  let submitter;
  form.addEventListener("submit", event => submitter = event.submitter);
  form.addEventListener("formdata", ({formData}) => {
    if (submitter?.name) formData.set(submitter.name, submitter.value);
    // The two costs go together. One that is left empty is what its field suggests.
    const costs = [...form.querySelectorAll("input[name^='cost.']")];
    if (costs.some(cost => cost.value.trim())) {
      for (const cost of costs) formData.set(cost.name, cost.value.trim() || cost.placeholder || "1");
    }
    const filled = [...formData].filter(([, value]) => value.trim());
    for (const name of new Set(formData.keys())) formData.delete(name);
    for (const [name, value] of filled) formData.append(name, value);
  });
}

const withParameter = (address, name, values) => {
  const changed = new URL(address);
  changed.searchParams.delete(name);
  for (const value of values) changed.searchParams.append(name, value);
  return changed;
};

// A tick joins the address and the links at once, where a plain form would wait for a button.
const ticking = document.getElementById("ticking");
const bar = ticking?.querySelector(".ticked");
if (bar) {
  const [compare, rank] = bar.querySelectorAll("button");
  const note = bar.querySelector(".note");
  const advice = note.textContent;
  const count = () => {
    const ticks = new FormData(ticking).getAll("run");
    compare.disabled = ticks.length !== 2;
    rank.disabled = ticks.length < 2;
    note.textContent = ticks.length ? note.dataset.count.replace("{count}", ticks.length) : advice;
    return ticks;
  };
  ticking.addEventListener("change", ({target}) => {
    if (target.name !== "run") return;
    const ticks = count();
    document.querySelector(".option[data-name=ticks]")?.classList.add("outdated");
    for (const link of document.querySelectorAll(".tabs a, a.language, a.option, #ticking a")) {
      link.href = withParameter(link.href, "run", ticks);
    }
    history.replaceState(null, "", withParameter(location.href, "run", ticks));
  });
  addEventListener("pageshow", count);
}

// The counts' links and the tools follow a moved slider, and Back finds it where it was left.
const slider = document.getElementById("slider");
if (slider) {
  const use = document.getElementById("use-threshold");
  const links = document.querySelectorAll("[data-cell] a, .tools .buttons a, #use-threshold");
  const recorded = [...links].map(link => [link, link.href]);
  let remembering;
  slider.addEventListener("moved", ({detail: {stop, threshold}}) => {
    for (const [link, address] of recorded) {
      link.href = threshold === undefined ? address : withParameter(address, "threshold", [threshold]);
    }
    use.hidden = threshold === undefined;
    // Browsers limit how often the history may change, and a drag would pass that.
    clearTimeout(remembering);
    remembering = setTimeout(() => history.replaceState({stop}, ""), 50);
  });
  const input = slider.querySelector("input");
  if (history.state?.stop !== undefined) {
    input.value = history.state.stop;
    input.dispatchEvent(new Event("input"));
  }
}

// A false wake plays in its sample's own player.
for (const link of document.querySelectorAll(".wakes a")) {
  link.addEventListener("click", event => {
    event.preventDefault();
    const player = link.closest("tbody").querySelector("audio");
    player.currentTime = Number(link.hash.replace("#t=", ""));
    player.play();
  });
}

// One recording at a time.
addEventListener("play", ({target}) => {
  for (const player of document.querySelectorAll("audio")) if (player !== target) player.pause();
}, true);
