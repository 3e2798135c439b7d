// What the labelling page says about progress, saving and the end of the queue.

export const $ = (id) => document.getElementById(id);

const KEPT = "Unsaved answers are kept in this browser";
const TROUBLES = {
  0: `The server cannot be reached. ${KEPT} and will be sent when it is back.`,
  401: `You are signed out. ${KEPT} and will be sent once you are back in.`,
  403: `You may no longer label this study. ${KEPT}; ask your admin.`,
  404: `This study is no longer open to you. ${KEPT}; ask your admin.`,
};

export function showProgress({ done, left }, unsent) {
  $("count").hidden = !(done + left);
  $("count").textContent = `${done.toLocaleString("en")} of ${(done + left).toLocaleString("en")} labelled`;
  Object.assign($("progress"), { max: done + left || 1, value: done });
  const failing = !$("trouble").hidden;
  const pending = failing ? `${unsent} not saved yet` : "Saving…";
  $("saved").textContent = unsent ? pending : $("last").textContent && "Saved";
}

export function showTrouble(status) {
  $("trouble").hidden = status === null;
  $("sign-in").hidden = status !== 401;
  const text = TROUBLES[status] ?? `The server could not save just now. ${KEPT}; trying again.`;
  // Writing the same words again would have a screen reader repeat them at every retry.
  if ($("trouble-text").textContent !== text) $("trouble-text").textContent = text;
}

export function showRefused(refused) {
  if (!refused.length) return;
  const count = refused.length === 1 ? "An answer was" : `${refused.length} answers were`;
  $("refused").textContent = `${count} not saved. ${refused[0].reason} Reload the page to carry on.`;
  $("refused").hidden = false;
}

export function showEnding(state, unsent) {
  const ending = unsent ? "waiting" : endingOf(state);
  for (const part of document.querySelectorAll("[data-ending]")) {
    part.hidden = part.dataset.ending !== ending;
  }
  $("next-steps").hidden = ending === "waiting";
  document.querySelector("[data-command=revisit]").hidden = !(state.open && state.skipped);
}

function endingOf({ open, unfilled, skipped, more }) {
  if (more) return "more";
  if (!open) return "closed";
  if (!unfilled) return "complete";
  return skipped ? "skipped" : "others";
}
