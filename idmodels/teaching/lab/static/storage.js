// What the lab keeps in its notebook. JupyterLab forgets a kernel's display handles when the page is
// reloaded, so the lab writes to its own cell. Other front ends give a widget no access to that.

const METADATA_KEY = "idmodels_texts";
const WIDGET_VIEW = "application/vnd.jupyter.widget-view+json";

// Return the model of the cell that shows this lab, and the index of its output; or nothing.
function findOutput(model) {
  const selector = model.get("fallback_selector");
  for (const cell of model.widget_manager?.context?.model.cells ?? []) {
    for (let index = 0; index < (cell.outputs?.length ?? 0); index++) {
      const id = cell.outputs.get(index).data[WIDGET_VIEW]?.model_id;
      if (id && selector?.includes(id)) return { cell, index };
    }
  }
  return {};
}

// Keep the texts that were typed. This needs no kernel, and outlasts running the cell again.
function storeTexts(model, texts) {
  const typed = Object.values(texts).filter((text) => text && text !== model.get("menus").given_text);
  const { cell } = findOutput(model);
  if (typed.length) cell?.setMetadata(METADATA_KEY, typed);
  else cell?.deleteMetadata(METADATA_KEY);
}

function loadTexts(model) {
  return findOutput(model).cell?.getMetadata(METADATA_KEY) ?? [];
}

// Replace the outputs before the widget, which show when it has no kernel, if they are out of date.
function storeFallback(model, outputs) {
  const { cell, index } = findOutput(model);
  outputs.forEach(([data, metadata], k) => {
    const output = cell?.outputs.get(index - outputs.length + k);
    const isCurrent = Object.keys(data).every((type) => output?.data[type] === data[type]);
    if (output && !isCurrent) output.setData({ data, metadata });
  });
}
