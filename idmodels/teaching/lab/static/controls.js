// Controls for lab.js. Each is built once, and returns the function that makes it show a value.
// This follows views/static/player.js, and uses its `add`.

const signed = (value) => `${value < 0 ? "−" : value > 0 ? "+" : ""}${Math.abs(value).toFixed(1)}`;

// Fill an element afresh only if what it offers has changed: it may be open, or in a drag.
function offer(element, content, fill) {
  if (element.offered === JSON.stringify(content)) return;
  element.offered = JSON.stringify(content);
  element.replaceChildren();
  fill();
}

function button(parent, text, onclick, attributes = {}) {
  return Object.assign(add(parent, "button", attributes, text), { onclick });
}

function menu(parent, label, onchange) {
  const select = add(parent, "select", { "aria-label": label });
  select.onchange = () => onchange(select.value);
  return (options, value) => {
    offer(select, options, () =>
      select.append(...options.map(([key, text]) => new Option(text, key))),
    );
    select.value = value;
    return select;
  };
}

function slider(parent, label, min, max, oninput) {
  const input = add(parent, "input", { type: "range", "aria-label": label, min, max, step: 0.1 });
  const output = add(parent, "output");
  input.oninput = () => oninput(input.valueAsNumber);
  input.onkeydown = (event) => {
    // JupyterLab cancels what the arrows would do by themselves
    const steps = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[event.key];
    if (!steps) return;
    event.preventDefault();
    event.stopPropagation();
    input.stepUp(steps);
    input.oninput();
  };
  return (value, text = signed(value)) => {
    input.value = value;
    output.textContent = text;
    return input;
  };
}

// Boxes to tick, each a [value, text, title]. `onchange` is told which changed, and to what.
function ticks(parent, onchange) {
  const group = add(parent, "span");
  group.onchange = ({ target }) => onchange(target.value, target.checked);
  return (options, ticked) => {
    offer(group, options, () => {
      for (const [value, text, title = ""] of options) {
        const label = add(group, "label", { title });
        add(label, "input", { type: "checkbox", value });
        label.append(text);
      }
    });
    for (const box of group.querySelectorAll("input")) box.checked = ticked(box.value);
  };
}

// Earlier and later positions of the controls. A run of changes by one control is one step.
class Undoing {
  constructor() {
    this.past = [];
    this.future = [];
  }

  note(settings, control) {
    if (!control || control !== this.control || Date.now() - this.when > 1500)
      this.past.push(settings);
    Object.assign(this, { control, when: Date.now(), future: [] });
  }

  step(from, to, settings) {
    this.control = null;
    to.push(settings);
    return from.pop();
  }
}
