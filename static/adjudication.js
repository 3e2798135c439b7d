// The adjudicator's page: one card, which is left once the server has committed its answer.

import { Card } from "./labelling-card.js";
import { Outbox } from "./labelling-outbox.js";
import { $, UNCONFIRMED, showRefused, showTrouble } from "./labelling-status.js";

const { now, decided, dispute } = JSON.parse($("state").textContent);
const isOwn = ({ item, scheme }) => item === dispute.item && scheme === dispute.scheme;
let isUnconfirmed = false;

const outbox = new Outbox($("desk").dataset, now, {
  onReply({ refused }, answers) {
    showTrouble(null);
    showRefused(refused, answers);
    if (outbox.unsent.length || isUnconfirmed) return;
    $("saved").textContent = "";
    if (answers.some(isOwn) && $("refused").hidden) location.assign($("pass").href);
  },
  onTrouble: showTrouble,
});

function onAnswer(card, scheme, value) {
  const values = { [scheme]: value };
  const inWords = { excerpt: card.excerpt, said: card.describe({ values }) };
  card.apply(outbox.add({ ...dispute, values, ...inWords }, card.answeredAt));
  isUnconfirmed = false;
  $("saved").textContent = "Not saved yet";
  outbox.send();
}

function onDraft() {
  isUnconfirmed = true;
  $("saved").textContent = UNCONFIRMED;
}

const card = new Card({}, $("stage").firstElementChild, { onAnswer, onRevise: onDraft, onDraft });
card.element.querySelector(".questions").before($("said"));
card.apply({ values: { [dispute.scheme]: decided }, answered_at: 1 });
for (const answer of outbox.unsent.filter(isOwn)) card.apply(answer);
card.activate();
card.element.focus({ preventScroll: true });

document.addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (card.pressed(event)) event.preventDefault();
  else if (event.key === "ArrowRight") $("pass").click();
});
addEventListener("beforeunload", (event) => isUnconfirmed && event.preventDefault());
outbox.send();
$("desk").dataset.ready = "";
