// Markdown, chats, passages and images on the labelling page. The first such item loads this.

import { retryImages, watchImages } from "./labelling-images.js";
import "./labelling-passages.js";

const desk = document.getElementById("desk");
/** The share of a pane that is left for the turns before a long judged turn. */
const LEAD_IN = 0.25;
const PAIR_LEAD_IN = 0.55;
const MARGIN = 12;
const WARNINGS = ".notice:is(.warning, .error):not(#trouble, .item *)";
let styled;

const isShown = (element) => Boolean(element?.offsetParent);

/** Take over a card, which need not be on screen yet. */
export async function prepare(item) {
  watchImages(item);
  const links = [...item.querySelectorAll(":scope > link")];
  await (styled ??= Promise.all(links.map(copyToHead)));
  for (const link of links) link.remove();
}

function copyToHead(link) {
  return new Promise((done) => document.head.append(Object.assign(link.cloneNode(), { onload: done, onerror: done })));
}

/** Once a card is on screen. */
export function presented(item) {
  retryImages(item);
  showLatestTurns(item);
  // So that Page Up scrolls the conversation.
  item.querySelector(".of-turns")?.focus({ preventScroll: true });
}

function showLatestTurns(item) {
  for (const pane of item.querySelectorAll("[data-pane], .fold[open]:has(.chat)")) scrollToLatest(pane);
  const judged = [...item.querySelectorAll(".judged")].filter(isShown);
  const reading = item.querySelector(".reading");
  const { top, bottom } = reading.getBoundingClientRect();
  reading.scrollTop += Math.max(0, ...judged.map((turn) => distanceTo(turn, top, bottom, PAIR_LEAD_IN)));
  const dock = item.querySelector(".answering").getBoundingClientRect();
  const isNarrow = dock.left < reading.getBoundingClientRect().right;
  // A warning stands above the item, and must be read first.
  if (!isNarrow || [...desk.querySelectorAll(WARNINGS)].some(isShown)) return;
  if (judged.length) scrollBy(0, distanceTo(judged[0], 0, Math.min(dock.top, innerHeight)));
  else if (item.querySelector(".of-turns")) scrollTo(0, document.body.scrollHeight); // its source
}

function scrollToLatest(pane) {
  const judged = pane.querySelector(".judged");
  const { top, bottom } = pane.getBoundingClientRect();
  pane.scrollTop += isShown(judged) ? distanceTo(judged, top, bottom) : pane.scrollHeight;
}

/** How far down to scroll to show all of a turn or, if it is too long, its beginning. */
function distanceTo(turn, top, bottom, leadIn = LEAD_IN) {
  const box = turn.getBoundingClientRect();
  return Math.max(0, Math.min(box.bottom + MARGIN - bottom, box.top - top - leadIn * (bottom - top)));
}

function toggleSource(button) {
  button.ariaPressed = String(desk.classList.toggle("showing-source"));
  const item = desk.querySelector(".item");
  if (item) showLatestTurns(item);
}

document.addEventListener("click", (event) => {
  const control = event.target.closest("[data-command=source], .aside > summary, .finder button");
  if (control?.dataset.command) toggleSource(control);
  // After a click, Enter must still confirm an answer.
  if (control && event.detail) (control.closest("[data-pane], .fold > .context") ?? control.closest(".item"))?.focus({ preventScroll: true });
});

document.addEventListener("toggle", ({ target }) => target.matches(".fold[open]:has(.chat)") && scrollToLatest(target), true);
