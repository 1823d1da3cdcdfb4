for (const table of document.querySelectorAll("table.sortable")) {
  const body = table.tBodies[0];
  const headers = [...table.tHead.rows[0].cells];
  const collator = new Intl.Collator(undefined, {numeric: true});
  headers.forEach((header, index) => {
    if (header.classList.contains("bar") || !header.textContent) return;
    const button = document.createElement("button");
    button.append(...header.childNodes);
    header.append(button);
    button.addEventListener("click", () => {
      const sign = header.ariaSort === "ascending" ? -1 : 1;
      const numeric = [...body.rows].some(row => "order" in row.cells[index].dataset);
      const compare = (a, b) => {
        if (!numeric) return sign * collator.compare(a.textContent, b.textContent);
        // Cells with no value go last, whichever way the column is sorted.
        const missing = ("order" in b.dataset) - ("order" in a.dataset);
        return missing || sign * (a.dataset.order - b.dataset.order) || 0;
      };
      body.append(...[...body.rows].sort((a, b) => compare(a.cells[index], b.cells[index])));
      for (const other of headers) other.removeAttribute("aria-sort");
      header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    });
  });
}
for (const filter of document.querySelectorAll("input.filter")) {
  filter.hidden = false;
  filter.addEventListener("input", () => {
    const wanted = filter.value.toLowerCase().split(/\s+/);
    for (const row of filter.parentNode.querySelectorAll("tbody tr")) {
      const text = [...row.cells].map(cell => cell.textContent).join(" ").toLowerCase();
      row.hidden = !wanted.every(word => text.includes(word));
    }
  });
}
