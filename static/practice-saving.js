// What the two practice pages share. Unlike a label, an answer is sent while the person waits.

import { $ } from "./labelling-status.js";
import { text } from "./texts.js";

const TIMEOUT_MS = 10_000;

export function showUnsaved(reason) {
  $("unsaved").hidden = false;
  $("unsaved").lastElementChild.textContent = reason;
  $("unsaved").scrollIntoView({ block: "center" });
}

/** Whether the server has stored it. If not, the page says why. */
export async function send(url, body) {
  try {
    const response = await fetch(url, {
      method: "POST",
      body: JSON.stringify(body),
      headers: { "Content-Type": "application/json", "X-CSRFToken": document.querySelector("meta[name=csrf-token]").content },
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    if (!response.ok) showUnsaved((await response.json()).error);
    return response.ok;
  } catch {
    showUnsaved(text("unreachable"));
    return false;
  }
}

/** Keep these answers on the card, and move on to its next question. */
export function keep(card, values) {
  card.apply({ values, answered_at: card.answeredAt + 1 });
  card.activate().scrollIntoView({ block: "nearest" });
}
