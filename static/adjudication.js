// The adjudicator's page: one card, which is left once the server has committed its answer.

import { Card } from "./labelling-card.js";
import { offer, onKeys, present } from "./labelling-desk.js";
import { Outbox } from "./labelling-outbox.js";
import { $, showRefused, showSaving, showTrouble } from "./labelling-status.js";
import { Passage, coloursIn } from "./widgets/passage.js";
import { merged } from "./widgets/span.js";

const { now, decided, dispute } = JSON.parse($("state").textContent);
const isOwn = ({ item, scheme }) => item === dispute.item && scheme === dispute.scheme;
const scheme = String(dispute.scheme);

const outbox = new Outbox($("desk").dataset, now, {
  onReply({ refused }, answers) {
    showTrouble(null);
    showRefused(refused, answers);
    refresh();
    if (outbox.unsent.length || card.hasDraft) return;
    if (answers.some(isOwn) && $("refused").hidden) location.assign($("pass").href);
  },
  onTrouble(status) {
    showTrouble(status);
    refresh();
  },
});

function refresh() {
  showSaving({ unsent: outbox.unsent.length, hasDraft: card.hasDraft });
  offer({ undo: card.canUndoEdit });
}

function onAnswer(card, scheme, value) {
  const values = { [scheme]: value };
  const inWords = { excerpt: card.excerpt, said: card.describe({ values }) };
  card.apply(outbox.add({ ...dispute, values, ...inWords }, card.answeredAt));
  refresh();
  outbox.send();
}

/** Draw one person's spans, and let the adjudicator take them over. */
function showSpans(row) {
  const spans = JSON.parse(row.dataset.spans);
  if (!spans.length) return;
  const whole = JSON.parse(card.element.querySelector(".item-text").dataset.text);
  new Passage(row.querySelector(".passage"), whole).highlight(spans, coloursIn(card.element));
  row.querySelector("button").addEventListener("click", () => {
    const before = card.shown(scheme) ?? [];
    const after = merged(before, spans);
    if (after.length > before.length) card.edit(scheme, after);
    card.element.focus({ preventScroll: true }); // so that Enter confirms
  });
}

const card = new Card({}, $("stage").firstElementChild, { onAnswer, onDraft: refresh });
card.apply({ values: { [scheme]: decided }, answered_at: 1 });
for (const answer of outbox.unsent.filter(isOwn)) card.apply(answer);
card.activate();
card.element.querySelectorAll("[data-spans]").forEach(showSpans);
present(card);
refresh();

onKeys({ undo: () => card.undoEdit() }, () => card);
addEventListener("beforeunload", (event) => card.hasDraft && event.preventDefault());
outbox.send();
$("desk").dataset.ready = "";
