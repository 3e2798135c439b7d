// What the labelling page says about progress, saving and the end of the queue.

export const $ = (id) => document.getElementById(id);

const KEPT = "Unsaved answers are kept in this browser";
const TROUBLES = {
  0: `The server cannot be reached. ${KEPT} and will be sent when it is back.`,
  401: `You are signed out. ${KEPT} and will be sent once you are back in.`,
  403: `You may no longer label this study. ${KEPT}; ask your admin.`,
  404: `This study is no longer open to you. ${KEPT}; ask your admin.`,
};

export const UNCONFIRMED = "Not saved yet: confirm your answer";

export function showProgress({ done, left }) {
  $("count").hidden = !(done + left);
  $("count").textContent = `${done.toLocaleString("en")} of ${(done + left).toLocaleString("en")} labelled`;
  Object.assign($("progress"), { max: done + left || 1, value: done });
}

export function showSaving({ unsent, hasDraft, counts }) {
  const failing = !$("trouble").hidden;
  const pending = failing ? `${unsent} not saved yet` : "Saving…";
  const saved = $("last").textContent && (counts ? "Saved" : "Saved, but not counted");
  $("saved").textContent = hasDraft ? UNCONFIRMED : unsent ? pending : saved;
  $("last").hidden = hasDraft;
}

export function showCaveat(caveat) {
  for (const part of document.querySelectorAll("[data-caveat]")) {
    part.hidden = part.dataset.caveat !== caveat;
  }
}

export function showTrouble(status) {
  $("trouble").hidden = status === null;
  $("sign-in").hidden = status !== 401;
  const text = TROUBLES[status] ?? `The server could not save just now. ${KEPT}; trying again.`;
  // Writing the same words again would have a screen reader repeat them at every retry.
  if ($("trouble-text").textContent !== text) $("trouble-text").textContent = text;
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
  row.textContent = `${excerpt ? `“${excerpt}”` : `Item ${item}`}${said ? `: ${said}` : ""}. ${reason}`;
  return row;
}

export function showEnding(state, unsent) {
  const ending = unsent ? "waiting" : endingOf(state);
  for (const part of document.querySelectorAll("[data-ending]")) {
    part.hidden = part.dataset.ending !== ending;
  }
  if (state.adjudicate) $("adjudicate").href = state.adjudicate;
  $("to-report")?.classList.toggle("primary", ending !== "adjudicate");
  $("next-steps").hidden = ending === "waiting";
  document.querySelector("[data-command=revisit]").hidden = !(state.open && state.skipped);
}

function endingOf({ open, unfilled, skipped, more, adjudicate }) {
  if (more) return "more";
  if (adjudicate) return "adjudicate";
  if (!open) return "closed";
  if (!unfilled) return "complete";
  return skipped ? "skipped" : "others";
}
