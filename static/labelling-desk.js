// What the labelling page and a dispute share: the commands below the questions, and their keys.

import { shortcutOf } from "./ime.js";
import { restoreFolds, toggleFolds } from "./labelling-folds.js";
import { $ } from "./labelling-status.js";

// Held here, as they leave the document with each item.
const tools = $("tools");
const buttons = [...document.querySelectorAll("[data-command], [data-shortcut]")];

const SHARED = {
  help: () => $("help").showModal(),
  guidelines: () => $("guidelines").showModal(),
  context: () => toggleFolds($("stage")),
};

/** Show an item's card, or the ending if `card` is null, from the top: warnings stand above it. */
export function present(card) {
  const shown = card?.element ?? $("ending");
  // Removing a field that has the focus would run its blur handler halfway through the move.
  if (tools.contains(document.activeElement)) document.activeElement.blur();
  $("stage").replaceChildren(...(card ? [shown] : []));
  (shown.querySelector(".answering") ?? shown).append(tools);
  tools.hidden = false;
  restoreFolds(shown);
  for (const button of buttons) {
    const { shortcut = "" } = button.dataset;
    button.classList.toggle("shifted", /^[a-z]$/.test(shortcut) && shown.querySelector(`[data-key=${shortcut}]`) !== null);
  }
  shown.focus({ preventScroll: true });
  scrollTo(0, 0);
  card?.presented();
}

/** Enable each of the named commands if its value is truthy. */
export function offer(possible) {
  for (const button of buttons) {
    const { command } = button.dataset;
    button.disabled = command in possible && !possible[command];
  }
}

/** Run `commands` from their buttons and keys. Any other key goes to `currentCard()`. */
export function onKeys(commands, currentCard, isBusy = () => false) {
  for (const button of buttons) button.addEventListener("click", { ...SHARED, ...commands }[button.dataset.command]);
  document.addEventListener("keydown", (event) => {
    if (isBusy()) return;
    if (event.target.matches("textarea, input, select")) {
      if (event.key === "Escape") currentCard()?.element.focus({ preventScroll: true });
      return;
    }
    // A key held down must not answer items unseen.
    if (event.repeat && event.key === "Enter") event.preventDefault();
    if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    const key = shortcutOf(event);
    const button = buttons.find(({ dataset }) => dataset.shortcut === key);
    const dialog = document.querySelector("dialog[open]");
    if (dialog) {
      if (button?.dataset.command === dialog.id) dialog.close();
      return;
    }
    const forced = button && event.shiftKey && key !== "?";
    if (!forced && currentCard()?.pressed(event)) event.preventDefault();
    else if (button) {
      event.preventDefault();
      button.click();
    }
  });
}
