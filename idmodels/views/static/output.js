// A notebook's output. A name after a dollar sign is filled in by canvas/browser.py.
(() => {
"use strict";
if (!customElements.get("$tag")) {
$script
document.head.appendChild(document.createElement("style")).textContent = `$style`;

customElements.define("$tag", class extends HTMLElement {
  async connectedCallback() {
    const sequence = this.player ? null : await unpack(this.packed);
    if (!this.player) {
      this.style.display = "block";
      this.player = new Player(this);
      this.player.load(sequence);
    }
    // The still picture is the previous sibling of the nearest ancestor that has an image there.
    for (let node = this, depth = 0; node && depth < 4; node = node.parentElement, depth++) {
      const previous = node.previousElementSibling;
      if (previous?.matches("img, :has(img)")) return previous.setAttribute("data-replaced", "");
    }
  }

  disconnectedCallback() {
    this.player?.pause();
  }
});
}
const player = Object.assign(document.createElement("$tag"), { packed: "$frame_sequence" });
if ("$widget") player.dataset.widget = "$widget";
// Jupyter gives a script its `element`. An exported page and Colab do not.
const output = typeof element === "undefined" ? null : element[0] ?? element;
(output ?? document.currentScript?.parentElement ?? document.body).append(player);
})();
