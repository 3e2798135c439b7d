// What the labelling page says about progress, saving and the end of the queue.

import { text } from "./texts.js";

export const $ = (id) => document.getElementById(id);

const TROUBLES = { 0: "offline", 401: "signed-out", 403: "refused", 404: "refused" };

/** Of the parts that have this data attribute, show only those with this value. */
function showOnly(attribute, value) {
  for (const part of document.querySelectorAll(`[data-${attribute}]`)) part.hidden = part.dataset[attribute] !== value;
}

export function showProgress({ done, left, held, open }) {
  // Once nothing is left for this person, the remaining items are with other people.
  const total = done + (open && !held.length ? 0 : left);
  $("tally").hidden = !total;
  $("count").textContent = text("progress", { done, total });
  $("count-in-brief").textContent = text("progressInBrief", { done, total });
  Object.assign($("tally").querySelector("progress"), { max: total || 1, value: done });
}

export function showSaving(state) {
  const [name, tone] = savingOf(state);
  const words = name ? text(name, { count: state.unsent }) : "";
  $("saved").className = `badge ${tone}`;
  // Writing the same words again would have a screen reader repeat them at every retry.
  if ($("saved").textContent !== words) $("saved").lastElementChild.textContent = words;
}

function savingOf({ unsent, hasDraft, hasSaved, counts = true }) {
  if (hasDraft) return ["unconfirmed", "warning"];
  if (unsent) return $("trouble").hidden ? ["saving", "neutral"] : ["unsent", "warning"];
  if (!hasSaved) return [null, ""];
  return counts ? ["saved", "success"] : ["notCounted", "warning"];
}

export function showCaveat(caveat) {
  showOnly("caveat", caveat);
}

export function showTrouble(status) {
  $("trouble").hidden = status === null;
  showOnly("trouble", TROUBLES[status] ?? "failed");
}

/** Lists the answers that the server would not take. */
export function showRefused(refused, answers) {
  const reasons = new Map(refused.map(({ item, reason }) => [item, reason]));
  const lost = answers.filter(({ item }) => reasons.has(item));
  $("refused").querySelector("ul").append(...lost.map((answer) => listed(answer, reasons.get(answer.item))));
  if (lost.length) $("refused").hidden = false;
}

export function listed({ item, excerpt, said }, reason = "") {
  const row = document.createElement("li");
  const name = excerpt ? text("excerpt", { excerpt }) : text("item", { id: String(item) });
  row.textContent = `${said ? text("answer", { item: name, answer: said }) : name} ${reason}`;
  return row;
}

export function showEnding(state, unsent) {
  const ending = unsent ? "waiting" : endingOf(state);
  showOnly("ending", ending);
  $("next-steps").hidden = ending === "waiting";
  $("to-more").hidden = ending !== "more";
  $("to-disputes").hidden = ending !== "adjudicate";
  if (state.adjudicate) $("to-disputes").href = state.adjudicate;
  $("revisit").hidden = !(state.open && state.skipped);
  const first = $("next-steps").querySelector(":scope > :not([hidden])");
  for (const step of $("next-steps").children) step.classList.toggle("primary", step === first);
}

function endingOf({ open, unfilled, skipped, more, adjudicate }) {
  if (more) return "more";
  if (adjudicate) return "adjudicate";
  if (!open) return "closed";
  if (!unfilled) return "complete";
  return skipped ? "skipped" : "others";
}
