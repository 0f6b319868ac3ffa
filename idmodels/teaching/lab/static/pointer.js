// The pointer in the lab's picture: a click chooses a mention or a pair, and a drag selects words.

function listen(lab) {
  const { svg } = lab.player;
  lab.popup = add(lab.root, "div", { class: "idm-popup", role: "toolbar", hidden: "" });
  const wordAt = ({ clientX, clientY }) => {
    const under = lab.root.getRootNode().elementsFromPoint(clientX, clientY);
    const word = under.map((shape) => shape.closest("[data-word]")).find(Boolean);
    return word && lab.reply.extensible ? +word.dataset.word : null;
  };
  let press = null;
  const select = (word) => {
    if (press.word === null || word === null) return;
    const span = [Math.min(press.word, word), Math.max(press.word, word) + 1];
    lab.selection = extendToNest(span, lab.reply.mentions);
    highlight(lab);
  };
  svg.addEventListener("pointerdown", (event) => {
    press = { word: wordAt(event), x: event.clientX, y: event.clientY, dragged: false };
    lab.selection = lab.anchor = null;
    highlight(lab);
  });
  svg.addEventListener("pointermove", (event) => {
    if (!press || !event.buttons) return;
    press.dragged ||= Math.hypot(event.clientX - press.x, event.clientY - press.y) > 6;
    if (press.dragged) select(wordAt(event));
  });
  svg.addEventListener("pointerup", (event) => {
    if (!press || event.target.closest("[data-stepper]")) return;
    const target = event.target.closest("[data-about]");
    if (!press.dragged && !target) select(press.word);
    const about = (!lab.selection && target?.dataset.about.split(" ").map(Number)) || [];
    const word = lab.selection && svg.querySelector(`[data-word="${lab.selection[1] - 1}"]`);
    if (word || about.length === 1) lab.anchor = getSpan(lab, word || target);
    press = null;
    choose(lab, about, target);
  });
  lab.root.addEventListener("keydown", ({ key, target }) => {
    const about = target.closest("[data-about]")?.dataset.about.split(" ").map(Number);
    if (key === "Enter" && about) choose(lab, about, target);
    if (key !== "Escape") return;
    lab.selection = null;
    choose(lab, []);
  });
}

// Mentions nest, so a selection that crosses the edge of one grows to hold all of it.
function extendToNest([start, end], mentions) {
  const crossed = mentions.find(([, a, b]) => (a < start && start < b && b < end) || (start < a && a < end && end < b));
  return crossed ? extendToNest([Math.min(start, crossed[1]), Math.max(end, crossed[2])], mentions) : [start, end];
}

function getSpan(lab, shape) {
  const [box, frame] = [shape, lab.root].map((element) => element.getBoundingClientRect());
  const [left, right, top, bottom] = [
    box.left - frame.left,
    box.right - frame.left,
    box.top - frame.top,
    box.bottom - frame.top,
  ];
  return {
    below: { left: `${Math.min(left, frame.width - 150)}px`, top: `${bottom + 3}px` },
    corner: { left: `${right - 9}px`, top: `${top - 11}px` }, // where it hides no other mention
  };
}

// A second mention completes a pair, unless it is the first again.
function choose(lab, about, target) {
  const { chosen: before } = lab.settings;
  const row_index = +(target?.dataset.choice ?? lab.settings.row_index);
  let chosen = about.slice(0, 2);
  if (about.length === 1 && before.length === 1)
    chosen = about[0] === before[0] ? [] : [...before, ...about];
  if (String(chosen) === String(before) && row_index === lab.settings.row_index) highlight(lab);
  else lab.look({ chosen, row_index });
}

// Mark what is chosen or selected, and offer what can be done with it.
function highlight(lab) {
  const {
    selection,
    settings: { chosen },
  } = lab;
  for (const word of lab.player.all("[data-word]")) {
    const k = +word.dataset.word;
    word.classList.toggle(
      "idm-selected",
      Boolean(selection) && selection[0] <= k && k < selection[1],
    );
  }
  for (const shape of lab.player.all("[data-about]:not([data-about*=' '])")) {
    shape.classList.toggle("idm-chosen", chosen.includes(+shape.dataset.about));
  }
  const actions = selection
    ? { "Make a mention": () => lab.editMention("add", [lab.selection]) }
    : [
        {},
        { Remove: () => lab.editMention("remove", lab.spansOf(lab.settings.chosen)) },
        { Together: () => lab.editPair("together"), Apart: () => lab.editPair("apart") },
      ][chosen.length];
  const names = lab.anchor ? Object.keys(actions) : [];
  lab.popup.hidden = !names.length;
  Object.assign(lab.popup.style, lab.anchor?.[names[0] === "Remove" ? "corner" : "below"]);
  offer(lab.popup, names, () => {
    for (const name of names) {
      button(
        lab.popup,
        name === "Remove" ? "×" : name,
        () => {
          lab.anchor = null;
          lab.root.focus({ preventScroll: true });
          actions[name]();
        },
        { "aria-label": name, title: name },
      );
    }
  });
}
