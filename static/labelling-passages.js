// Searching an item's passages, and following a citation to its passage.

import { halfwidth } from "./ime.js";

/** More would slow typing down. All matches are still counted. */
const MAX_MARKS = 2000;
const MARGIN = 8;

const item = () => document.querySelector("#stage .item");

function search(input) {
  const passages = input.closest(".passages");
  for (const mark of passages.querySelectorAll("mark")) mark.replaceWith(mark.textContent);
  passages.normalize();
  const words = halfwidth(input.value).trim().replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").split(/\s+/);
  const pattern = new RegExp(words.join("\\s+"), "giu");
  let count = 0;
  for (const text of words[0] ? textsIn(passages) : []) {
    const matches = [...halfwidth(text.data).matchAll(pattern)];
    markIn(text, matches.slice(0, Math.max(0, MAX_MARKS - count)));
    count += matches.length;
  }
  passages.dataset.matches = count;
  step(passages, 1);
}

function textsIn(passages) {
  const blocks = [...passages.querySelectorAll(".as-typed")];
  return blocks.flatMap((block) => [...block.childNodes]).filter((node) => node instanceof Text);
}

function markIn(text, matches) {
  let start = 0;
  const pieces = matches.flatMap(({ 0: found, index }) => {
    const before = text.data.slice(start, index);
    start = index + found.length;
    return [before, Object.assign(document.createElement("mark"), { textContent: text.data.slice(index, start) })];
  });
  if (pieces.length) text.replaceWith(...pieces, text.data.slice(start));
}

function step(passages, by) {
  const marks = [...passages.querySelectorAll("mark")];
  const from = marks.findIndex((mark) => mark.matches(".current"));
  const at = (from + by + marks.length) % marks.length;
  const status = passages.querySelector("[role=status]");
  const { found, none } = status.dataset;
  if (!marks.length) {
    status.textContent = passages.querySelector("input").value.trim() && none;
    return;
  }
  status.textContent = found.replace("{at}", at + 1).replace("{count}", Number(passages.dataset.matches).toLocaleString());
  marks[from]?.classList.remove("current");
  marks[at].classList.add("current");
  reveal(marks[at], 0.3);
}

/** Scrolls only the passages, so that the answer stays where it is. */
function reveal(element, shareAbove) {
  for (let fold = element.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  const fold = element.closest(".fold");
  if (!fold) return element.scrollIntoView({ block: "center" });
  const covered = fold.querySelector("summary").offsetHeight + fold.querySelector(".finder").offsetHeight + MARGIN;
  const offset = element.getBoundingClientRect().top - fold.getBoundingClientRect().top;
  fold.scrollTop += offset - covered - shareAbove * (fold.clientHeight - covered);
}

function follow({ dataset }) {
  for (const each of item().querySelectorAll(".cited")) each.classList.remove("cited");
  // Where several fields hold passages, the number does not say which one is meant.
  for (const passage of item().querySelectorAll(`.fold [data-passage="${dataset.cites}"]`)) {
    passage.classList.add("cited");
    reveal(passage, 0);
    passage.closest(".context").focus({ preventScroll: true });
  }
}

function find() {
  const input = item()?.querySelector(".finder input");
  if (!input) return;
  if (document.querySelector(".showing-source")) document.querySelector("[data-command=source]").click();
  input.closest(".fold")?.setAttribute("open", "");
  input.focus();
  input.select();
}

document.addEventListener("input", ({ target }) => target.matches(".finder input") && search(target));
document.addEventListener("keydown", (event) => {
  if (!event.target.matches(".finder input")) return;
  if (event.key === "Enter") step(event.target.closest(".passages"), event.shiftKey ? -1 : 1);
  // It only leaves the box. The browser would also clear the matches.
  if (event.key === "Escape") event.preventDefault();
});
document.addEventListener("click", ({ target }) => {
  if (target.matches(".finder button")) step(target.closest(".passages"), Number(target.dataset.step));
  if (target.matches(".citation")) follow(target);
  if (target.closest("[data-command=find]")) find();
});
