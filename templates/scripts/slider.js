const panel = document.getElementById("slider");
if (panel) {
  const stops = JSON.parse(panel.querySelector("script").textContent);
  const input = panel.querySelector("input");
  const reset = panel.querySelector(".reset");
  const all = name => [...document.querySelectorAll(`[data-${name}]`)];
  const texts = all("live").map(node => [node, node.textContent]);
  const styled = [...all("cell"), ...all("marker")].map(node => [node, node.style.cssText]);

  // With no stop, the page goes back to the run as it was recorded.
  const show = stop => {
    const moved = stop !== undefined;
    for (const [node, recorded] of texts) node.textContent = moved ? stops.texts[node.dataset.live][stop] : recorded;
    for (const [node, recorded] of styled) {
      const {cell, marker} = node.dataset;
      node.style.cssText = !moved ? recorded : cell ? stops.styles[cell][stop] : recorded + stops.markers[marker][stop];
    }
    input.value = moved ? stop : stops.start;
    input.setAttribute("aria-valuetext", panel.querySelector("output").textContent);
    reset.disabled = !moved;
    for (const mark of all("stop")) mark.setAttribute("aria-pressed", moved && Number(mark.dataset.stop) === stop);
  };
  let chosen;
  const choose = stop => {
    show(chosen = stop);
    // A served page listens. The stop at which nothing is accepted has words for its text, and `nothing` for its number.
    const text = stops.texts.threshold[stop];
    const threshold = stop === undefined ? undefined : Number.isFinite(Number(text)) ? text : stops.nothing;
    panel.dispatchEvent(new CustomEvent("moved", {detail: {stop, threshold}}));
  };
  input.addEventListener("input", () => choose(input.valueAsNumber));
  for (const mark of all("stop")) mark.addEventListener("click", () => choose(Number(mark.dataset.stop)));
  reset.addEventListener("click", () => { choose(); input.focus(); });
  // Paper has no slider, so its counts must be those of the threshold that it names.
  addEventListener("beforeprint", () => show());
  addEventListener("afterprint", () => show(chosen));
  matchMedia("print").addEventListener("change", event => show(event.matches ? undefined : chosen));
  show();
  panel.hidden = false;
}
