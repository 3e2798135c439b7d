// Labelled stretches of the text. Select, press a label's key, and confirm with Enter.

import { text } from "../texts.js";
import { mountConfirm, mountOptions } from "./controls.js";
import { Passage, coloursIn, tag } from "./passage.js";

const STEPS = { ",": [-1, false], ".": [1, false], "[": [-1, true], "]": [1, true] };
const NUDGES = { "<": ["start", -1], ">": ["start", 1], "{": ["end", -1], "}": ["end", 1] };

/** Both lists as one, with no span twice. */
export function merged(spans, more) {
  const isNew = (one) => !spans.some(({ start, end, label }) => start === one.start && end === one.end && label === one.label);
  return [...spans, ...more.filter(isNew)];
}

export default function mount(root, answer, edit) {
  let spans = [];
  let beforeTap = null;
  // Span questions share the item's text, which shows the spans of the one that was last active.
  const shared = root.closest(".item").querySelector(".item-text");
  shared.dataset.shows ??= root.dataset.scheme;
  const ownsText = () => shared.dataset.shows === root.dataset.scheme;
  const passage = new Passage(shared, JSON.parse(shared.dataset.text));
  const colours = coloursIn(root);
  const confirm = mountConfirm(root, () => spans, answer);
  const options = mountOptions(root, (label) => {
    const place = passage.selected ?? beforeTap;
    beforeTap = null;
    const next = merged(spans, place ? [{ ...place, label }] : []);
    if (next.length > spans.length) change(next);
  });
  // A tap on a label can clear the selection before its click arrives.
  root.querySelector(".options").addEventListener("pointerdown", () => (beforeTap = passage.selected));

  function change(next) {
    getSelection().removeAllRanges();
    if (!next.length && !spans.length) return;
    activate();
    show(next.length ? next : null);
    edit(next.length ? next : null);
  }

  function show(value) {
    spans = value ?? [];
    if (ownsText()) passage.highlight(spans, colours);
    root.querySelector(".marks").replaceChildren(...spans.map(listed));
    confirm.update(value?.length === 0);
  }

  function activate() {
    if (ownsText()) return;
    shared.dataset.shows = root.dataset.scheme;
    passage.highlight(spans, colours);
  }

  function listed(span) {
    const [row, words, remove] = ["li", "bdi", "button"].map((name) => document.createElement(name));
    words.textContent = passage.quote(span);
    Object.assign(remove, { type: "button", className: "button quiet small", textContent: "×" });
    remove.ariaLabel = text("remove", { label: span.label, quote: words.textContent });
    remove.addEventListener("click", () => change(spans.filter((other) => other !== span)));
    row.append(tag(span.label, colours), words, remove);
    return row;
  }

  function pressInText(key) {
    if (key === "backspace" || key === "delete") change(spans.slice(0, -1));
    else if (Object.hasOwn(STEPS, key)) passage.step(...STEPS[key]);
    else if (Object.hasOwn(NUDGES, key)) passage.nudge(...NUDGES[key]);
    else return false;
    return true;
  }

  show(null);
  return {
    show,
    activate,
    press: (key) => options.press(key) || confirm.press(key) || pressInText(key),
    describe: (value) => text("spans", { count: value.length }),
  };
}
