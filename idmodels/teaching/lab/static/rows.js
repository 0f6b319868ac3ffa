// The rows of the lab's panel. Each builds its controls, and returns the function that paints them.

const HARD = 10; // the end of the agreement slider, which stands for infinity
const ENCODER =
  "Features from a transformer. It needs idmodels[encoder], and downloads 500 MB once.";
const toggled = (list, item, on) => [...list.filter((x) => x !== item), ...(on ? [item] : [])];
const spelled = (names) => names.map((name) => [name, name.replace("given_", "given ")]);

function newRow(lab, title) {
  const row = add(lab.panel, "div");
  add(row, "b", {}, title);
  return add(row, "div");
}

function textRow(lab) {
  const row = newRow(lab, "Text");
  const source = menu(row, "example", (source) => lab.change({ source, chosen: [] }));
  const names = ticks(row, (_, on) => lab.change({ names_only: on, chosen: [] }));
  add(row, "span", { class: "idm-hint" });
  const { undoing } = lab;
  const undo = button(row, "Undo", () =>
    lab.request(undoing.step(undoing.past, undoing.future, lab.settings)),
  );
  const redo = button(row, "Redo", () =>
    lab.request(undoing.step(undoing.future, undoing.past, lab.settings)),
  );
  const save = button(row, "Save", () => {
    const dark = format.value === "html" ? null : getComputedStyle(lab.root).colorScheme === "dark";
    lab.saving = true;
    lab.refresh();
    lab.send({ do: "save", format: format.value, dark });
  });
  const format = menu(row, "format", () => {})(
    lab.menus.formats.map((f) => [f, `as .${f}`]),
    "html",
  );
  const placeholder =
    "Paste or type English prose, or mark its [mentions] or [mentions|entity] yourself.";
  const text = add(row, "textarea", {
    "aria-label": "text",
    rows: 2,
    spellcheck: false,
    placeholder,
  });
  text.oninput = () => lab.type(text.value);
  const hint = add(row, "span", { class: "idm-hint idm-line" });
  return (settings, reply) => {
    source(
      [...Object.keys(settings.texts), ...lab.examples.keys()].map((name) => [name, name]),
      settings.source,
    );
    names(
      [["on", "names only", "Proper names are all that the paper tested."]],
      () => settings.names_only,
    );
    [undo.disabled, redo.disabled] = [!undoing.past.length, !undoing.future.length];
    save.textContent = lab.saving ? "Saving…" : "Save";
    const shown = settings.texts[settings.source] ?? lab.examples.get(settings.source);
    text.hidden = shown === null;
    if (text.value !== shown) text.value = shown;
    const isRestored = lab.hasRestored && !undoing.past.length;
    hint.textContent = isRestored ? "What you typed here before is in the menu above." : reply.hint;
    hint.hidden = !hint.textContent;
  };
}

function systemsRow(lab) {
  const row = newRow(lab, "Systems");
  const order = lab.menus.models.map(([key]) => key);
  const systems = ticks(row, (key, on) =>
    lab.change({ models: order.filter((k) => toggled(lab.settings.models, key, on).includes(k)) }),
  );
  const encoder = ticks(row, (_, on) => lab.change({ encoder: on }));
  const held = add(row, "span");
  const method = menu(held, "engine", (method) => lab.change({ method }));
  const weights = menu(held, "weights", (weights) => lab.change({ weights }));
  return (settings) => {
    const puzzle = settings.source.startsWith("puzzle: "); // it has one set of weights
    const encodable = settings.models.some((key) => lab.menus.encoded.includes(key)) && !puzzle;
    systems(lab.menus.models, (key) => settings.models.includes(key));
    encoder(encodable || settings.encoder ? [["on", "encoder", ENCODER]] : [], () => settings.encoder);
    method([["", "own engines"], ...lab.menus.methods.map((m) => [m, m])], settings.method);
    weights(
      [
        ["own", "own weights"],
        ["shared", "shared weights"],
      ],
      settings.weights,
    ).hidden = puzzle;
  };
}

function switchesIn(lab, row) {
  const paint = ticks(row, (name, on) =>
    lab.change({ without: toggled(lab.settings.without, name, !on) }),
  );
  return (names) => paint(spelled(names), (name) => !lab.settings.without.includes(name));
}

function structureRow(lab) {
  const row = newRow(lab, "Keep");
  const switches = switchesIn(lab, row);
  const group = add(row, "span", { class: "idm-wide" });
  add(group, "b", {}, "Agreement");
  const agreement = slider(group, "agreement", 0, HARD, (value) =>
    lab.change({ agreement: value < HARD ? value : null }, "agreement"),
  );
  return (settings, reply) => {
    switches(reply.switches);
    agreement(settings.agreement ?? HARD, settings.agreement?.toFixed(1) ?? "hard");
  };
}

function weightsRow(lab) {
  const row = newRow(lab, "Add to");
  const features = menu(row, "feature", (feature) => lab.look({ feature }));
  const amount = slider(row, "feature weight", -8, 8, (value) =>
    lab.settings.feature
      ? lab.shiftFeature(lab.settings.feature, value)
      : lab.change({ shift: value }, "shift"),
  );
  const weights = add(row, "span", { class: "idm-hint" });
  return ({ feature, feature_shifts: shifts, shift }, reply) => {
    const names = [...new Set([...Object.keys(reply.features), feature])].filter(Boolean).sort();
    features([["", "every pair’s weight"], ...names.map((name) => [name, reply.labels[name] ?? name])], feature);
    amount(feature ? (shifts[feature] ?? 0) : shift);
    weights.textContent = feature && (reply.features[feature] ?? "No model has it here.");
  };
}

function yoursRow(lab) {
  const row = newRow(lab, "Yours");
  let painters = [];
  const build = (template, names) => {
    const line = add(row, "span", { class: "idm-line" });
    const on = switchesIn(lab, line);
    painters.push(() => on([template]));
    for (const name of names) {
      const group = add(names.length > 1 ? row : line, "span", {
        class: `idm-${names.length > 1 ? "line" : "wide"}`,
      });
      if (name !== template) group.append(name);
      const amount = slider(group, `${name} weight`, -8, 8, (value) =>
        lab.shiftFeature(name, value),
      );
      const weights = add(group, "span", { class: "idm-hint" });
      painters.push((settings, reply) => {
        amount(settings.feature_shifts[name] ?? 0).disabled = settings.without.includes(template);
        weights.textContent = reply.features[name] ?? "";
      });
    }
  };
  return (settings, reply) => {
    row.parentElement.hidden = !reply.yours.length;
    offer(row, reply.yours, () => {
      painters = [];
      for (const [template, names] of reply.yours) build(template, names);
    });
    for (const paint of painters) paint(settings, reply);
  };
}

function panelsRow(lab) {
  const { panels } = lab.menus;
  const paint = ticks(newRow(lab, "Show"), (name, on) =>
    lab.look({ panels: panels.filter((p) => toggled(lab.settings.panels, name, on).includes(p)) }),
  );
  return (settings) => paint(spelled(panels), (name) => settings.panels.includes(name));
}

function pairRow(lab) {
  const row = newRow(lab, "Pair");
  const ends = ["first", "second"].map((name, end) =>
    menu(row, `${name} mention`, (i) => {
      const ends = Object.assign([...lab.settings.chosen], { [end]: i && +i });
      lab.look({ chosen: [...new Set(ends)].filter(Number.isInteger) });
    }),
  );
  const pins = ["together", "apart"].map((kind) =>
    button(row, `Pin ${kind}`, () => lab.editPair(kind)),
  );
  const amount = slider(row, "pair weight", -8, 8, (value) => lab.editPair("shift", value));
  const weights = add(row, "span", { class: "idm-hint" });
  return ({ chosen }, reply) => {
    const mentions = reply.mentions.map(([words], i) => [i, `${i}  ${words}`]);
    ends.forEach((end, k) => end([["", "a mention"], ...mentions], chosen[k] ?? ""));
    const shifted = lab.edits.find((edit) => edit.kind === "shift" && lab.isOnPair(edit));
    for (const control of [...pins, amount(shifted?.amount ?? 0)])
      control.disabled = chosen.length < 2;
    weights.textContent = chosen.length < 2 ? "" : reply.pair;
  };
}

function changesRow(lab) {
  const row = newRow(lab, "Changes");
  const error = add(lab.panel, "p", { class: "idm-error", role: "alert", hidden: "" });
  lab.silence = add(
    lab.panel,
    "p",
    { class: "idm-error", role: "status", hidden: "" },
    "No answer from the kernel, so the picture is out of date. Either it is busy, or it was restarted: " +
      "then run this cell again.",
  );
  return (settings, reply) => {
    error.hidden = !reply.error;
    error.textContent = `${reply.error}. The last result is kept below.`;
    const chips = chipsOf(lab);
    offer(row, chips, () => {
      chips.forEach(([words, applies], k) => {
        const title = applies ? "Take this back" : "This does not apply to the text as it is now";
        button(row, `${words}  ×`, () => lab.change(chipsOf(lab)[k][2]()), {
          title,
          class: applies ? "idm-chip" : "idm-chip idm-off",
        });
      });
      if (chips.length) button(row, "Reset all", () => lab.reset());
      else
        add(
          row,
          "span",
          { class: "idm-hint" },
          "Click a mention to remove it, or two to pin them. Select words to make one.",
        );
    });
  };
}

// For each change: its words, whether it applies, and the changes that would take it back.
function chipsOf(lab) {
  const { settings, reply } = lab;
  const named = ({ labels }) =>
    labels.map((label) => `“${label.replace(/(?<=^.{24}).{2,}/u, "…")}”`).join(" and ");
  const done = { add: "added", remove: "removed", together: "together", apart: "apart" };
  return [
    ...lab.edits.map((edit) => [
      `${named(edit)} ${done[edit.kind] ?? signed(edit.amount)}`,
      edit.id in reply.located || !lab.answered || Boolean(reply.error),
      () => ({
        edits: settings.edits.filter(({ id }) => id !== edit.id),
        ...(edit.spans.length < 2 && { chosen: [] }),
      }),
    ]),
    ...Object.entries(settings.feature_shifts).map(([name, amount]) => {
      const { [name]: _, ...others } = settings.feature_shifts;
      return [
        `${name} ${signed(amount)}`,
        name in reply.features,
        () => ({ feature_shifts: others }),
      ];
    }),
    ...settings.without.map((name) => [
      `without ${name}`,
      true,
      () => ({ without: toggled(settings.without, name) }),
    ]),
    settings.shift && [`every pair ${signed(settings.shift)}`, true, () => ({ shift: 0 })],
    settings.agreement !== null && [
      `agreement ${settings.agreement.toFixed(1)}`,
      true,
      () => ({ agreement: null }),
    ],
  ].filter(Boolean);
}

const ROWS = [
  textRow,
  systemsRow,
  structureRow,
  weightsRow,
  yoursRow,
  panelsRow,
  pairRow,
  changesRow,
];
