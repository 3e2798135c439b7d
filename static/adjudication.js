// The adjudicator's page: one card, whose answer is sent as a form.

import { Card } from "./labelling-card.js";

const $ = (id) => document.getElementById(id);
const field = $("decision").elements.value;

const card = new Card({}, $("stage").firstElementChild, (_card, _scheme, value) => {
  field.value = JSON.stringify(value);
  $("decision").submit();
});
card.element.querySelector(".questions").before($("said"));
card.apply({ values: { [card.schemes[0]]: JSON.parse(field.value) }, answered_at: 1 });
card.activate();
card.element.focus({ preventScroll: true });

document.addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (card.pressed(event)) event.preventDefault();
  else if (event.key === "ArrowRight") $("pass").click();
});
$("desk").dataset.ready = "";
