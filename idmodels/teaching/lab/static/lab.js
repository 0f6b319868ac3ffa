// The lab's state. Each change goes to the kernel as a numbered request (see widget.py).
// This follows views/static/player.js and the other scripts here, as one module.

// Milliseconds before refining, before keeping a still, and before giving the kernel up.
const [REFINE_DELAY, STORE_DELAY, TIMEOUT] = [120, 700, 2500];

class Lab {
  constructor(model, parent) {
    this.model = model;
    this.menus = model.get("menus");
    this.examples = new Map(this.menus.sources);
    this.undoing = new Undoing();
    this.selection = null; // the words that are selected, as [start, end)
    this.player = new Player(parent);
    this.root = this.player.root;
    this.panel = add(this.root, "div", { class: "idm-lab" });
    this.root.prepend(this.panel);
    const fallback = `.jp-OutputArea-child:has(${model.get("fallback_selector")})`;
    add(this.root, "style", {}, `${model.get("fallback_selector")}, ${fallback} { display: none !important }`);
    this.player.requestStepper = (name) => this.send({ do: "stepper", name });
    this.painters = ROWS.map((row) => row(this));
    listen(this);
  }

  // The conversation with the kernel.

  get settings() {
    return this.model.get("request").settings;
  }

  get answered() {
    return this.reply.number === this.model.get("request").number;
  }

  // While the kernel is busy, Jupyter holds requests back and sends only the latest.
  request(settings) {
    clearTimeout(this.followUpTimer);
    this.expectAnswer();
    this.model.set("request", { number: this.model.get("request").number + 1, settings });
    this.model.save_changes();
    storeTexts(this.model, settings.texts);
  }

  send(message) {
    this.expectAnswer();
    this.model.send(message);
  }

  change(changes, control) {
    this.undoing.note(this.settings, control);
    this.request({ ...this.settings, ...changes });
  }

  // A change in what is looked at, which there is no need to undo.
  look(changes) {
    this.request({ ...this.settings, ...changes });
  }

  // A widget is not told that its kernel has gone, so silence is all that there is to go by.
  expectAnswer() {
    this.silenceTimer ??= setTimeout(() => this.setSilent(true), TIMEOUT);
  }

  setSilent(silent) {
    if (!silent) this.silenceTimer = clearTimeout(this.silenceTimer);
    this.root.classList.toggle("idm-silent", silent);
    this.silence.hidden = !silent;
  }

  async receive() {
    const reply = this.model.get("reply");
    const sequence = await unpack(reply.frames);
    if (reply.serial <= this.reply?.serial) return; // a newer answer is already on the screen
    this.reply = reply;
    this.player.choice = null; // the kernel says which disagreement is open
    this.player.load(sequence);
    if (reply.number !== this.shownNumber) this.player.attach(null); // it was of other settings
    this.shownNumber = reply.number;
    this.setSilent(false);
    this.refresh();
    clearTimeout(this.followUpTimer);
    if (!this.answered) this.expectAnswer();
    else if (reply.is_final || reply.error)
      this.followUpTimer = setTimeout(() => this.model.send({ do: "store" }), STORE_DELAY);
    else this.followUpTimer = setTimeout(() => this.refine(reply.number), REFINE_DELAY);
  }

  refine(number) {
    if (number === this.model.get("request").number) this.model.send({ do: "refine", number });
  }

  handleMessage(message, [content] = []) {
    this.setSilent(false);
    if (message.done === "heartbeat" || !this.answered) this.expectAnswer();
    if (message.done === "step") this.refine(message.number);
    if (message.done === "store") storeFallback(this.model, message.outputs);
    if (message.done === "stepper") this.player.attach(message.frames);
    if (message.done !== "save" || !this.saving) return;
    this.saving = false;
    this.refresh();
    if (!content) return;
    const href = URL.createObjectURL(new Blob([content]));
    Object.assign(document.createElement("a"), { href, download: message.name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  }

  // Make the controls show the latest request, and offer what the latest reply allows.
  refresh() {
    const { settings, reply } = this;
    if (!reply) return;
    this.panel.dataset.answered = reply.number;
    this.root.classList.toggle("idm-waiting", !this.answered || Boolean(this.saving));
    this.root.classList.toggle("idm-rough", !reply.is_final && !reply.error);
    this.root.classList.toggle("idm-refused", Boolean(reply.error));
    for (const paint of this.painters) paint(settings, reply);
    highlight(this);
  }

  // Changes.

  // Typing over an example makes a new text of one's own, with a copy of the example's edits.
  type(text) {
    let { source, texts, edits } = this.settings;
    if (!(source in texts)) {
      const name = this.findUnusedName(texts);
      const copies = edits.filter((edit) => edit.source === source);
      edits = [...edits, ...copies.map((edit) => ({ ...edit, id: this.newId(), source: name }))];
      source = name;
    }
    const pasted = Math.abs(text.length - (texts[source] ?? "").length) > 1; // a step of its own
    this.selection = null;
    this.change(
      { source, texts: { ...texts, [source]: text }, edits, chosen: [] },
      !pasted && "text",
    );
  }

  findUnusedName(texts) {
    let name = this.menus.typed;
    for (let k = 2; texts[name]; k++) name = `${this.menus.typed} ${k}`;
    return name;
  }

  // Offer again the texts that were typed in this cell before it was last run.
  restoreTexts() {
    const texts = { ...this.settings.texts };
    const missing = loadTexts(this.model).filter((text) => !Object.values(texts).includes(text));
    for (const text of missing) texts[this.findUnusedName(texts)] = text;
    this.hasRestored = missing.length > 0;
    if (this.hasRestored) this.look({ texts });
  }

  // A slider adds to each model's own weight, so at 0 each has its own again.
  shiftFeature(name, amount) {
    const { [name]: _, ...others } = this.settings.feature_shifts;
    this.change({ feature_shifts: amount ? { ...others, [name]: amount } : others }, name);
  }

  reset() {
    const edits = this.settings.edits.filter((edit) => !this.edits.includes(edit));
    this.change({ edits, chosen: [], feature_shifts: {}, without: [], agreement: null, shift: 0 });
  }

  // Edits: see edits.py. They hold the words of the picture that was on the screen.

  get edits() {
    return this.settings.edits.filter(({ source }) => source === this.settings.source);
  }

  newId() {
    return (this.lastId = Math.max(this.lastId ?? 0, ...this.settings.edits.map(({ id }) => id)) + 1);
  }

  newEdit(kind, spans, amount = 0) {
    return {
      id: this.newId(),
      kind,
      source: this.reply.source,
      words: this.reply.words,
      spans,
      labels: spans.map(([start, end]) => {
        const { words, spaces } = this.reply;
        return words.slice(start, end).map((word, k) => word + (spaces[start + k] ? " " : "")).join("").trim();
      }),
      amount,
    };
  }

  spansOf(mentions) {
    return mentions.toSorted((a, b) => a - b).map((i) => this.reply.mentions[i].slice(1));
  }

  isOnPair(edit) {
    const located = this.reply.located[edit.id];
    const chosen = this.settings.chosen.filter((i) => i < this.reply.mentions.length);
    if (located) return String(this.spansOf(located)) === String(this.spansOf(chosen));
    return String([edit.words, edit.spans]) === String([this.reply.words, this.spansOf(chosen)]);
  }

  editPair(kind, amount) {
    const shifting = kind === "shift";
    const replaced = this.edits.filter(
      (edit) => (edit.kind === "shift") === shifting && this.isOnPair(edit),
    );
    const edits = this.settings.edits.filter((edit) => !replaced.includes(edit));
    if (amount !== 0) edits.push(this.newEdit(kind, this.spansOf(this.settings.chosen), amount));
    this.change({ edits }, shifting && `pair ${this.settings.chosen}`);
  }

  editMention(kind, spans) {
    this.selection = null;
    this.change({ edits: [...this.settings.edits, this.newEdit(kind, spans)], chosen: [] });
  }
}

export default {
  async render({ model, el }) {
    const lab = new Lab(model, el);
    model.on("change:request", () => lab.refresh());
    model.on("change:reply", () => lab.receive());
    model.on("msg:custom", (message, buffers) => lab.handleMessage(message, buffers));
    await lab.receive();
    lab.restoreTexts();
  },
};
