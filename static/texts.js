// Sentences that the page has translated for its scripts, with the macro ui.texts.

const blocks = [...document.querySelectorAll("script[data-texts]")];
const texts = Object.assign({}, ...blocks.map((block) => JSON.parse(block.textContent)));

export function text(name, values = {}) {
  return texts[name].replace(/\{(\w+)\}/g, (_, key) => values[key].toLocaleString());
}

/** A list with the separator of the page's language, and no "and". */
export function commas(parts) {
  return new Intl.ListFormat(document.documentElement.lang, { style: "narrow" }).format(parts);
}
