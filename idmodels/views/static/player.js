// Shows frames that Python has laid out (see canvas/frames.py). It computes nothing.

const SVG = "http://www.w3.org/2000/svg";
const PHONE = 560; // pixels of width, below which panels are stacked
const [SMALLEST, LARGEST] = [0.8, 1.5]; // how far a stepper is scaled to fit the screen's height
const ICONS = {
  first: "M3 3h2v10H3zM13 3v10L6 8z",
  back: "M10.5 2.5 12 4 8 8l4 4-1.5 1.5L5 8z",
  play: "M4 2.5v11L13.5 8z",
  pause: "M4 3h3v10H4zM9 3h3v10H9z",
  next: "M5.5 2.5 4 4l4 4-4 4 1.5 1.5L11 8z",
  last: "M11 3h2v10h-2zM3 3v10l7-5z",
};

async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

function add(parent, tag, attributes = {}, text = "") {
  const drawn = tag === "svg" || parent.namespaceURI === SVG;
  const child = drawn ? document.createElementNS(SVG, tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) child.setAttribute(name, value);
  child.textContent = text;
  return parent.appendChild(child);
}

// Make an element look like a node of the sequence. Children keep their identity by key, or else
// by position, so that what moves can glide and what stays is left alone.
function patch(element, node, nodes) {
  if (element.node === node) return;
  const [tag, attributes, inside] = node;
  const [, before, previousText] = element.node ?? [tag, {}];
  for (const name in before) if (!(name in attributes)) element.removeAttribute(name);
  for (const name in attributes) {
    if (before[name] !== attributes[name]) element.setAttribute(name, attributes[name]);
  }
  element.removeAttribute("class"); // highlights belonged to the shape that it showed before
  element.node = node;
  if (tag === "text" && previousText !== inside) element.textContent = inside;
  if (tag !== "g") return;

  const old = new Map([...element.children].map((child) => [child.identity, child]));
  let position = 0;
  const children = inside.map((number) => {
    const [kind, { "data-key": key }] = nodes[number];
    const identity = key ?? `${kind} ${position++}`;
    const child = old.get(identity) ?? document.createElementNS(SVG, kind);
    old.delete(identity);
    child.identity = identity;
    patch(child, nodes[number], nodes);
    return child;
  });
  old.forEach((child) => child.remove());
  children.forEach((child, k) => {
    if (element.children[k] !== child) element.insertBefore(child, element.children[k] ?? null);
  });
}

// A frame, as in Colab, grows to hold its content, so its own height says nothing.
function screenHeight(element) {
  const pane = element.closest(".jp-WindowedPanel-outer");
  return pane?.clientHeight ?? (window.top === window ? innerHeight : screen.availHeight - 200);
}

const refit = (player) => () => requestAnimationFrame(() => player.deref()?.fit());

// JupyterLab reads a key before any element does, unless the element has this attribute. Give it
// its commands, such as Ctrl+S and Shift+Enter, and keep the keys that type, move or step.
const SUPPRESS = "data-lm-suppress-shortcuts";
function keepKeys(root) {
  root.setAttribute(SUPPRESS, "true");
  if (window.idmodelsKeys) return;
  window.idmodelsKeys = true;
  addEventListener("keydown", ({ target, key, ctrlKey, metaKey, shiftKey }) => {
    const isEditing = target.matches?.("textarea") && !["s", "Enter"].includes(key);
    const isCommand = (ctrlKey || metaKey || (shiftKey && key === "Enter")) && !isEditing;
    const player = target.closest?.(".idm");
    for (let node = player; node; node = node.parentElement.closest(".idm")) {
      node.toggleAttribute(SUPPRESS, !isCommand);
    }
  }, true);
}

class Player {
  constructor(parent) {
    // The classes keep MathJax out of the text.
    this.root = add(parent, "div", { class: "idm mathjax_ignore tex2jax_ignore", tabindex: 0 });
    keepKeys(this.root);
    this.bar = add(this.root, "div", { class: "idm-bar", hidden: "" });
    this.caption = add(this.root, "p", { class: "idm-caption", "aria-live": "polite", hidden: "" });
    this.svg = add(this.root, "svg", { class: "idm-scene", fill: "none", role: "group" });
    this.stage = add(this.svg, "g");
    this.tip = add(this.root, "div", { class: "idm-tip", hidden: "" });
    this.switched = new Set();
    this.choice = null;
    this.way = 0; // which arrangement of the panels is shown
    this.svg.addEventListener("pointermove", (event) => this.hover(event));
    this.svg.addEventListener("pointerdown", (event) => this.hover(event));
    this.svg.addEventListener("pointerleave", ({ pointerType }) => {
      if (pointerType !== "touch") this.hover(null); // a finger leaves as it lifts
    });
    this.svg.addEventListener("click", (event) => this.activate(event.target));
    this.root.addEventListener("keydown", (event) => this.handleKey(event));
    this.root.addEventListener("keyup", (event) => { // Firefox clicks a button as Space comes up
      if (event.key === " " && this.speed && event.target.matches("button")) event.preventDefault();
    });
  }

  load(sequence) {
    this.sequence = sequence;
    if (sequence.frames.length > 1 || sequence.frames[0][1]) this.addControls();
    if (sequence.boxes.length > 1) {
      this.root.classList.add("idm-stepper");
      const player = new WeakRef(this); // the window must not keep a cleared output alive
      addEventListener("resize", refit(player));
      new ResizeObserver(refit(player)).observe(this.root);
    } else {
      this.frame(sequence.boxes[0]);
      this.svg.style.maxWidth = `${(100 * sequence.boxes[0][2]) / 928}%`;
    }
    this.at = sequence.start;
    this.fit();
    this.show(sequence.start);
  }

  frame(box) {
    const value = box.join(" ");
    if (this.svg.getAttribute("viewBox") !== value) this.svg.setAttribute("viewBox", value);
  }

  // Take the arrangement that can be drawn largest with all of it, and its controls, on the screen.
  fit() {
    const { boxes, frames } = this.sequence;
    const width = boxes.length > 1 && this.root.clientWidth; // reading it forces a layout
    if (!width) return;
    const previousText = this.caption.textContent; // reserve the longest caption's height
    this.caption.style.minHeight = "";
    this.caption.textContent = frames.reduce((a, [, b]) => (b.length > a.length ? b : a), "");
    this.caption.style.minHeight = `${this.caption.offsetHeight}px`;
    this.caption.textContent = previousText;

    const controls = this.caption.offsetTop + this.caption.offsetHeight;
    const height = screenHeight(this.root) - controls - 12;
    const fitted = boxes.map(([, , w, h], way) => {
      const whole = way < boxes.length - 1 ? height / h : Infinity; // a phone scrolls
      return { way, whole, scale: Math.min(width / w, Math.max(whole, SMALLEST), LARGEST) };
    });
    const phone = fitted.pop();
    fitted.sort((a, b) => b.scale - a.scale || b.whole - a.whole);
    const { way, scale } = width < PHONE ? phone : fitted[0];
    this.frame(boxes[way]);
    this.svg.style.width = `${Math.floor(boxes[way][2] * scale)}px`;
    if (way === this.way) return;
    this.way = way;
    this.show(this.at);
  }

  addControls() {
    const { frames, slider } = this.sequence;
    this.bar.hidden = this.caption.hidden = false;
    this.actions = {
      first: () => this.go(0),
      back: () => this.go(this.at - 1),
      play: () => (this.timer ? this.pause() : this.play()),
      next: () => this.go(this.at + 1),
      last: () => this.go(frames.length - 1),
    };
    const hints = { first: "Home", back: "←", play: "Space", next: "→", last: "End" };
    for (const name of slider ? [] : Object.keys(hints)) {
      const title = `${name} (${hints[name]})`;
      const button = add(this.bar, "button", { "aria-label": name, title });
      add(add(button, "svg", { viewBox: "0 0 16 16" }), "path", { d: ICONS[name] });
      button.onclick = this.actions[name];
      if (name === "play") this.playButton = button;
    }
    if (slider) add(this.bar, "b", {}, slider);
    this.scrubber = add(this.bar, "input", {
      type: "range", min: 0, max: frames.length - 1, "aria-label": slider || "step",
    });
    this.scrubber.oninput = () => this.go(this.scrubber.valueAsNumber);
    this.counter = add(this.bar, "output");
    if (slider) return;
    this.speed = add(this.bar, "select", { "aria-label": "speed" });
    this.speed.onchange = () => this.root.focus({ preventScroll: true });
    for (const times of [1, 4, 20, 200]) add(this.speed, "option", { value: times }, `${times}×`);
  }

  show(frame) {
    const { frames, nodes } = this.sequence;
    this.at = Math.max(0, Math.min(frame, frames.length - 1));
    const [ways, caption, label] = frames[this.at];
    const focused = this.svg.contains(document.activeElement) && document.activeElement;
    patch(this.stage, nodes[ways[this.way]], nodes);
    if (focused && !focused.matches(".idm-scene [tabindex]")) this.root.focus({ preventScroll: true });
    this.caption.textContent = caption;
    if (this.scrubber) {
      this.scrubber.value = this.at;
      this.scrubber.setAttribute("aria-valuetext", label);
      this.counter.textContent = label;
    }
    this.reveal();
    this.animations?.forEach((animation) => animation.finish());
    if (this.pointer) this.hover(this.pointer);
    this.highlightMentions(this.hovered ?? []);
    this.animateMessages();
  }

  go(frame) {
    this.pause();
    this.show(frame);
  }

  play() {
    if (this.at === this.sequence.frames.length - 1) this.show(0);
    const tick = () => {
      const wait = this.sequence.frame_milliseconds / this.speed.value;
      this.timer = setTimeout(tick, Math.max(wait, 45));
      this.root.classList.toggle("idm-hurried", wait < 200);
      this.show(this.at + Math.ceil(45 / wait));
      if (this.at === this.sequence.frames.length - 1) this.pause();
    };
    this.setPlayIcon("pause");
    tick();
  }

  pause() {
    this.timer = clearTimeout(this.timer);
    this.root.classList.remove("idm-hurried");
    this.setPlayIcon("play");
  }

  setPlayIcon(action) {
    this.playButton?.setAttribute("aria-label", action);
    this.playButton?.querySelector("path").setAttribute("d", ICONS[action]);
  }

  handleKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target.closest(".idm") !== this.root) return; // it is an attachment's
    const name = {
      Home: "first", ArrowLeft: "back", PageUp: "back", ArrowRight: "next", PageDown: "next",
      End: "last", " ": this.speed && event.target !== this.speed && "play",
    }[event.key];
    if (event.key === "Enter" && !event.shiftKey) this.activate(event.target);
    if (!name || !this.actions) return;
    event.preventDefault();
    event.stopPropagation();
    this.actions[name]();
  }

  all(selector) {
    return this.svg.querySelectorAll(selector);
  }

  activate(target) {
    const { choice, switch: name, stepper } = target.closest("g[role=button]")?.dataset ?? {};
    if (stepper) this.requestStepper(stepper);
    if (choice) this.choice = choice;
    if (name && !this.switched.delete(name)) this.switched.add(name);
    this.reveal();
  }

  requestStepper(name) {
    this.attach(this.sequence.attachments[name]);
  }

  // Play another sequence below this one, or with none, close it.
  async attach(packed) {
    const sequence = packed && (await unpack(packed));
    this.attachment?.player.pause();
    this.attachment?.remove();
    if (!sequence) return;
    this.attachment = add(this.root, "div", { class: "idm-attachment" });
    add(this.attachment, "button", {}, "Close").onclick = () => this.attach(null);
    const player = (this.attachment.player = new Player(this.attachment));
    player.load(sequence);
    player.root.focus({ preventScroll: true });
    this.attachment.scrollIntoView({ block: "nearest" });
  }

  // Apply what the reader has switched off or chosen.
  reveal() {
    for (const part of this.all("[data-part]")) {
      part.classList.toggle("idm-gone", this.switched.has(part.dataset.part));
    }
    const first = this.svg.querySelector("[data-detail]:not([data-hidden], [data-detail*=' '])");
    const chosen = this.choice ?? first?.dataset.detail;
    for (const detail of this.all("[data-detail]")) {
      detail.classList.toggle("idm-gone", !detail.dataset.detail.split(" ").includes(chosen));
    }
    for (const control of this.all("[data-switch], [data-choice]")) {
      const { choice, switch: name } = control.dataset;
      control.classList.toggle("idm-off", this.switched.has(name));
      control.setAttribute("aria-pressed", choice ? choice === chosen : !this.switched.has(name));
    }
  }

  animateMessages() {
    const speed = this.timer ? this.speed.value : 1;
    if (speed > 4 || matchMedia("(prefers-reduced-motion: reduce)").matches) return;
    this.animations = [...this.all("[data-origin]")].map((element) => {
      const [x, y] = element.dataset.origin.split(" ");
      const from = { translate: `${x}px ${y}px`, opacity: 0.2 };
      const to = { translate: "0 0", opacity: 1 };
      return element.animate([from, to], { duration: 650 / speed, easing: "ease-in-out" });
    });
  }

  // Light and describe what is under the pointer, which may have stood still while the frame changed.
  hover(event) {
    this.pointer = event;
    const target = event && this.root.getRootNode().elementFromPoint?.(event.clientX, event.clientY);
    const about = target?.closest("[data-about]")?.dataset.about.split(" ") ?? [];
    if (String(about) !== String(this.hovered)) this.highlightMentions(about);
    const text = target?.closest("[data-tip]")?.dataset.tip;
    this.tip.hidden = !text;
    if (!text) return;
    this.tip.textContent = text;
    const frame = this.root.getBoundingClientRect();
    const [x, y] = [event.clientX - frame.left, event.clientY - frame.top];
    const below = y + 20 + this.tip.offsetHeight < frame.height;
    this.tip.style.left = `${Math.max(0, Math.min(x + 12, frame.width - this.tip.offsetWidth))}px`;
    this.tip.style.top = `${below ? y + 20 : Math.max(0, y - 12 - this.tip.offsetHeight)}px`;
  }

  // One mention lights all that is about it; a pair lights itself and its two mentions.
  highlightMentions(about) {
    if (!about.length && !this.hovered?.length) return;
    this.hovered = about;
    this.svg.classList.toggle("idm-hovering", about.length > 0);
    for (const shape of this.all("[data-about]")) {
      const own = shape.dataset.about.split(" ");
      const lit = about.length === 1 ? own.includes(about[0]) : own.every((i) => about.includes(i));
      shape.classList.toggle("idm-lit", lit);
    }
  }
}
