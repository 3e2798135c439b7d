// Labelled stretches of the text. Select, press a label's key, and confirm with Enter.

import { mountConfirm, mountOptions } from "./controls.js";
import { Passage } from "./passage.js";

const STEPS = { ",": [-1, false], ".": [1, false], "[": [-1, true], "]": [1, true] };

export default function mount(root, answer, edit) {
  let spans = [];
  let beforeTap = null;
  const passage = new Passage(root.querySelector(".passage"));
  const confirm = mountConfirm(root, () => spans, answer);
  const options = mountOptions(root, (label) => {
    const place = passage.selected ?? beforeTap;
    beforeTap = null;
    const isThere = (span) => span.start === place.start && span.end === place.end && span.label === label;
    if (place && !spans.some(isThere)) change([...spans, { ...place, label }]);
  });
  // A tap on a label can clear the selection before its click arrives.
  root.querySelector(".options").addEventListener("pointerdown", () => (beforeTap = passage.selected));

  function change(next) {
    getSelection().removeAllRanges();
    if (!next.length && !spans.length) return;
    show(next.length ? next : null);
    edit(next.length ? next : null);
  }

  function show(value) {
    spans = value ?? [];
    passage.highlight(spans);
    root.querySelector(".marks").replaceChildren(...spans.map(listed));
    confirm.update(value?.length === 0);
  }

  function listed(span) {
    const [row, words, remove] = ["li", "bdi", "button"].map((tag) => document.createElement(tag));
    words.textContent = `${span.label}: “${passage.quote(span)}”`;
    Object.assign(remove, { type: "button", className: "button quiet small", textContent: "Remove" });
    remove.ariaLabel = `Remove ${words.textContent}`;
    remove.addEventListener("click", () => change(spans.filter((other) => other !== span)));
    row.append(words, remove);
    return row;
  }

  function pressInText(key) {
    if (key === "backspace" || key === "delete") change(spans.slice(0, -1));
    else if (Object.hasOwn(STEPS, key)) passage.step(...STEPS[key]);
    else return false;
    return true;
  }

  show(null);
  return {
    show,
    press: (key) => options.press(key) || confirm.press(key) || pressInText(key),
    describe: (value) => (value.length === 1 ? "1 span" : `${value.length || "No"} spans`),
  };
}
