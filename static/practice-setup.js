// An admin answers a practice item, and explains the answer.

import { Card } from "./labelling-card.js";
import { onKeys, present } from "./labelling-desk.js";
import { $ } from "./labelling-status.js";
import { keep, send, showUnsaved } from "./practice-saving.js";
import { text } from "./texts.js";

const state = JSON.parse($("state").textContent);
const { url } = $("desk").dataset;
let isSaved = false;

function onDraft() {
  $("unsaved").hidden = true;
}

function onAnswer(card, scheme, value) {
  onDraft();
  keep(card, { [scheme]: value });
}

/** Saving also confirms what is ticked or marked. */
async function save() {
  const values = Object.fromEntries(card.schemes.map((scheme) => [scheme, card.shown(scheme)]));
  if (Object.values(values).includes(null)) return showUnsaved(text("unanswered"));
  isSaved = await send(url, { ...state.chosen, values, explanation: $("explanation").value.toWellFormed() });
  if (isSaved) location.assign(url);
}

const card = new Card({}, $("stage").firstElementChild, { onAnswer, onDraft });
keep(card, state.values);
present(card);

onKeys({ save }, () => card);
addEventListener("beforeunload", (event) => {
  if (!isSaved && $("explanation").value !== $("explanation").defaultValue) event.preventDefault();
});
$("desk").dataset.ready = "";
