const panel = document.getElementById("slider");
if (panel) {
  const stops = JSON.parse(panel.querySelector("script").textContent);
  const input = panel.querySelector("input");
  const reset = panel.querySelector("button");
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
  };
  input.addEventListener("input", () => show(input.valueAsNumber));
  reset.addEventListener("click", () => { show(); input.focus(); });
  show();
  panel.hidden = false;
}
