// The labelling page: which card is on screen, and what each key does.

import { Card } from "./labelling-card.js";
import { offer, onKeys, present } from "./labelling-desk.js";
import { Outbox } from "./labelling-outbox.js";
import { $, showCaveat, showEnding, showProgress, showRefused, showSaving, showTrouble } from "./labelling-status.js";
import { text } from "./texts.js";

const POLL_MS = 15_000;

let state = JSON.parse($("state").textContent);
let deck = [];
let current = null;
let shownAt = 0;
let atStart = false;
let goingBack = false;
let lastAnswered = null;
let lastCounts = true;
const undoable = [];
const askedAtLoad = String(state.schemes);

const outbox = new Outbox($("desk").dataset, state.now, {
  known: () => ({
    loaded: deck.filter((card) => card.isOpen).map((card) => card.item),
    exposures: state.exposures,
  }),
  onReply,
  onTrouble(status) {
    showTrouble(status);
    refresh();
  },
});

// Cards

function cardFor(data) {
  let card = deck.find(({ item }) => item === data.item);
  if (!card) {
    const element = data.html
      ? document.createRange().createContextualFragment(data.html).firstElementChild
      : $("stage").firstElementChild;
    card = new Card(data, element, { onAnswer, onRevise, onDraft: refresh });
    card.activate();
  }
  card.caveat = data.caveat;
  for (const said of [data, ...outbox.unsent]) if (said.item === card.item) card.apply(said);
  return card;
}

function onReply(reply, answers) {
  state = reply;
  showTrouble(null);
  showRefused(state.refused, answers);
  for (const card of deck) card.caveat = state.caveats?.[card.item] ?? card.caveat;
  if (answers.some(({ item }) => item === lastAnswered?.item)) lastCounts = !lastAnswered.caveat;
  if (state.refused.length) $("last").textContent = "";
  if (String(state.schemes) !== askedAtLoad) {
    if ($("refused").hidden) location.reload();
    return;
  }
  const isLost = (card) => card.isOpen && !card.revisiting && !state.held.includes(card.item);
  deck = deck.filter((card) => card.seen || !isLost(card));
  deck = [...new Set([...deck, ...state.cards.map(cardFor)])];
  const wanted = state.open ? (current ?? nextOpen()) : null;
  if (wanted === current) refresh();
  else show(wanted);
}

function nextOpen() {
  const after = deck.slice(deck.indexOf(current) + 1);
  return (state.open && [...after, ...deck].find((card) => card.isOpen)) || null;
}

function show(card) {
  keepNote();
  current?.leave();
  current = card;
  shownAt = performance.now();
  // Before the note is moved, which takes the focus from it and so keeps it again.
  $("note").value = card?.note ?? "";
  $("note-field").hidden = !card?.note;
  if (card) card.seen = true;
  card?.activate();
  refresh();
  present(card); // last, as it lays the page out
}

function refresh() {
  const unsent = outbox.unsent.length;
  showProgress(state);
  const hasDraft = deck.some((card) => card.hasDraft);
  showSaving({ unsent, hasDraft, hasSaved: Boolean($("last").textContent), counts: lastCounts });
  $("last-answer").hidden = hasDraft;
  showCaveat(current?.caveat);
  $("ending").hidden = Boolean(current);
  if (!current) showEnding(state, unsent);
  const earliest = current ? current === deck[0] : !deck.length;
  offer({
    back: state.open && !(earliest && (atStart || current?.turn === 1)),
    forward: current && !current.isOpen,
    undo: state.open && (undoable.length || current?.canUndoEdit),
    skip: current,
    note: current,
  });
}

// Answers

function record(card, { values = {}, skipped = false, seconds = null }) {
  const note = card === current ? $("note").value.toWellFormed() : card.note;
  const inWords = { excerpt: card.excerpt, said: card.describe({ values, skipped }) };
  card.apply(outbox.add({ item: card.item, values, skipped, note, seconds, ...inWords }, card.answeredAt));
  lastAnswered = card;
  $("last").textContent = card.describe() || text("undone");
  outbox.send();
}

function recordUndoably(card, change, schemes) {
  const values = Object.fromEntries(schemes.map((scheme) => [scheme, card.values[scheme] ?? null]));
  undoable.push({ card, values, skipped: card.skipped });
  record(card, { ...change, seconds: Math.round(performance.now() - shownAt) / 1000 });
}

function act(card, change, schemes) {
  recordUndoably(card, change, schemes);
  if (!card.isOpen) return show(nextOpen());
  shownAt = performance.now();
  card.activate().scrollIntoView({ block: "nearest" });
  refresh();
}

function onAnswer(card, scheme, value) {
  act(card, { values: { [scheme]: value } }, [scheme]);
}

function onRevise(card, scheme, value) {
  recordUndoably(card, { values: { [scheme]: value } }, [scheme]);
  refresh();
}

/** A note on an item that has no answer yet waits for one. */
function keepNote() {
  if (!current || current.note === $("note").value) return;
  const given = Object.entries(current.values).filter(([, value]) => value != null);
  if (given.length || (current.skipped && !current.isOpen)) {
    record(current, { values: Object.fromEntries(given), skipped: current.skipped });
    refresh();
  }
  current.note = $("note").value;
}

const commands = {
  async back() {
    const from = current;
    if ((from ? deck.indexOf(from) : deck.length) === 0) {
      goingBack = true;
      const found = await outbox.fetchCards(from ? `earlier?before=${from.turn}` : "earlier");
      goingBack = false;
      if (!found || from !== current) return;
      atStart = !found.length;
      deck = [...new Set([...found.map(cardFor), ...deck])];
    }
    show((from ? deck[deck.indexOf(from) - 1] : deck.at(-1)) ?? from);
  },
  forward: () => show(deck[deck.indexOf(current) + 1] ?? nextOpen()),
  undo() {
    if (current?.canUndoEdit) return current.undoEdit();
    keepNote();
    const { card, ...before } = undoable.pop();
    record(card, before);
    show(card);
  },
  skip: () => act(current, { skipped: true }, current.schemes),
  note() {
    $("note-field").hidden = false;
    $("note").focus();
  },
  async revisit() {
    const cards = ((await outbox.fetchCards("skipped")) ?? []).map(cardFor);
    for (const card of cards) card.revisiting = true;
    deck = [...deck.filter((card) => !cards.includes(card)), ...cards];
    show(nextOpen());
  },
};

// A key that was meant for the earlier item must not answer this one.
onKeys(commands, () => current, () => goingBack);
$("note").addEventListener("blur", keepNote);
document.addEventListener("visibilitychange", () => (document.hidden ? keepNote() : outbox.send()));
// The report may have been opened in another window, which changes what counts.
addEventListener("focus", () => outbox.send());
addEventListener("beforeunload", (event) => deck.some((card) => card.hasDraft) && event.preventDefault());
setInterval(() => !current && !document.hidden && outbox.send(), POLL_MS);

deck = state.cards.map(cardFor);
show(nextOpen());
if (outbox.unsent.length) outbox.send();
$("desk").dataset.ready = "";
