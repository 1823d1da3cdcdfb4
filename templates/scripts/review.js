// The review of disputed labels. A choice is a row of the file for `amend`, kept in the browser under its sample.
const reviewed = document.getElementById("review");
if (reviewed) {
  const sheet = JSON.parse(reviewed.dataset.sheet);
  const cards = [...reviewed.querySelectorAll(".suspect")];
  const bar = document.getElementById("review-bar"), status = bar.querySelector("[role=status]");
  const [download, startOver] = bar.querySelectorAll("button");
  const sampleOf = card => JSON.parse(card.dataset.sample);
  const classOf = control => JSON.parse(control.dataset.class);
  const controls = (card, selector) => [...card.querySelectorAll(selector)];
  const labelsIn = text => `${sheet.separator}${text}${sheet.separator}`;
  let choices = new Map(), isKept = true, current = cards[0];

  // Read before every change, as another tab may have the next page open.
  const load = () => {
    try {
      if (isKept) choices = new Map(JSON.parse(localStorage.getItem(sheet.store) ?? "[]").map(row => [row[0], row]));
    } catch {
      isKept = false;
    }
  };
  const change = edit => {
    load();
    edit();
    try {
      localStorage.setItem(sheet.store, JSON.stringify([...choices.values()]));
    } catch {
      isKept = false;
    }
    draw();
  };
  const choose = (card, answer) => {
    const sample = sampleOf(card);
    change(() => answer === null ? choices.delete(sample[0]) : choices.set(sample[0], [...sample, answer]));
  };
  // A choice that has been applied since is the sample's label by now.
  const answerFor = card => {
    const [id, label] = sampleOf(card), row = choices.get(id);
    return row && [row[1], row[3]].includes(label) ? row[3] : null;
  };

  const draw = () => {
    for (const card of cards) {
      const label = sampleOf(card)[1], answer = answerFor(card), list = card.querySelector("select");
      for (const input of controls(card, "input")) {
        const name = classOf(input);
        input.checked = input.type === "radio" ? name === answer : labelsIn(answer ?? label).includes(labelsIn(name));
      }
      if (list) {
        list.selectedIndex = Math.max(0, [...list.options].findIndex(each => each.value && classOf(each) === answer));
        list.parentNode.classList.toggle("chosen", list.selectedIndex > 0);
      }
      card.classList.toggle("confirmed", answer === label);
      card.classList.toggle("corrected", answer !== null && answer !== label);
    }
    const changed = [...choices.values()].filter(row => row[1] !== row[3]).length;
    status.textContent = status.dataset.text.replace("{done}", choices.size).replace("{changed}", changed);
    if (!isKept) status.textContent += ` · ${status.dataset.notKept}`;
    download.disabled = !changed;
    startOver.hidden = !choices.size;
  };

  const ticked = card => {
    const names = controls(card, "input:checked").map(classOf), label = sampleOf(card)[1];
    const answer = names.join(sheet.separator) || sheet.none;
    const isAsItWas = answer.length === label.length && names.every(name => labelsIn(label).includes(labelsIn(name)));
    return isAsItWas && names.length ? label : answer;
  };
  const mark = card => {
    current.classList.remove("current");
    (current = card).classList.add("current");
  };
  const move = step => {
    const next = cards[cards.indexOf(current) + step];
    if (next) {
      next.focus({preventScroll: true});
      next.scrollIntoView({block: "nearest"});
    } else if (isKept) {
      document.querySelector(`a[rel=${step > 0 ? "next" : "prev"}]`)?.click();
    }
  };

  reviewed.addEventListener("focusin", ({target}) => mark(target.closest(".suspect")));
  reviewed.addEventListener("change", ({target}) => {
    const card = target.closest(".suspect"), picked = target.selectedOptions?.[0] ?? target;
    choose(card, target.type === "checkbox" ? ticked(card) : picked.dataset.class ? classOf(picked) : null);
  });
  reviewed.addEventListener("click", ({target}) => {
    const card = target.closest(".suspect");
    if (target.matches(".take-back")) choose(card, null);
    if (target.matches(".keep")) choose(card, sampleOf(card)[1]);
  });

  addEventListener("keydown", event => {
    const {key, target} = event;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (target.matches("select")) {
      if (key !== "Enter") return;
      move(1);
    } else if (/^[1-9]$/.test(key)) {
      if (event.repeat) return;
      const control = controls(current, ":scope > .choices > * > :is(input, select)")[key - 1];
      if (control?.matches("select")) control.focus();
      else control?.click();
      if (control?.type === "radio") move(1);
    } else if (key === "Enter" && !target.matches("a, button, summary")) {
      if (current.querySelector(".keep")) choose(current, ticked(current));
      move(1);
    } else if (key === "Backspace" || key === "Delete") {
      choose(current, null);
    } else if (key.toLowerCase() === "p") {
      const player = current.querySelector("audio");
      if (player?.paused) player.play();
      else player?.pause();
    } else {
      const step = {j: 1, arrowdown: 1, k: -1, arrowup: -1}[key.toLowerCase()];
      if (!step) return;
      move(step);
    }
    event.preventDefault();
  });

  download.addEventListener("click", () => {
    // The apostrophe keeps a spreadsheet program from running a cell, and the byte order mark names the encoding.
    const cell = text => `"${(/^\s*[=+\-@]|^[\t\r]/.test(text) ? `'${text}` : text).replaceAll('"', '""')}"`;
    const rows = [...choices.values()].map(row => [...row.slice(0, 3), row[1] === row[3] ? "" : row[3], sheet.dataset]);
    const text = [sheet.header, ...rows].map(row => `${row.map(cell).join(",")}\r\n`).join("");
    const href = URL.createObjectURL(new Blob(["\ufeff", text], {type: "text/csv"}));
    Object.assign(document.createElement("a"), {href, download: sheet.file}).click();
  });
  startOver.addEventListener("click", () => confirm(startOver.dataset.question) && change(() => choices.clear()));
  for (const name of ["storage", "pageshow"]) addEventListener(name, () => (load(), draw()));

  load();
  draw();
  mark(cards.find(card => answerFor(card) === null) ?? cards[0]);
  bar.hidden = false;
}
