// One practice item. Once every question is answered, the page is loaded again with the admin's answer.

import { Card } from "./labelling-card.js";
import { offer, onKeys, present } from "./labelling-desk.js";
import { $ } from "./labelling-status.js";
import { keep, send } from "./practice-saving.js";

const { values } = JSON.parse($("state").textContent);
const isAnswered = Boolean($("feedback"));
const answered = [];
let isSending = false;

function refresh() {
  offer({ undo: card.canUndoEdit || answered.length });
}

async function onAnswer(card, scheme, value) {
  if (isSending || isAnswered) return;
  keep(card, { [scheme]: value });
  answered.push(scheme);
  refresh();
  if (card.unanswered.length) return;
  isSending = true;
  isSending = await send(location.pathname, { rater: $("desk").dataset.rater, values: card.values });
  if (!isSending) return;
  history.scrollRestoration = "manual"; // the admin's answer is at the top
  location.reload();
}

function undo() {
  if (card.canUndoEdit) return card.undoEdit();
  keep(card, { [answered.pop()]: null });
  refresh();
}

const card = new Card({}, $("stage").firstElementChild, { onAnswer, onDraft: refresh });
keep(card, values);
present(card);
refresh();
if (isAnswered) {
  for (const question of card.element.querySelectorAll("[data-scheme]")) question.disabled = true;
  await card.presented(); // which scrolls to a chat's last turn, past the admin's answer
  scrollTo(0, 0);
  $("onward").focus({ preventScroll: true });
}

onKeys({ undo }, () => (isAnswered ? null : card), () => isSending);
$("desk").dataset.ready = "";
