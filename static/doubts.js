// The buttons of templates/web/tuning/doubt.html. They may stand inside the editor's form.

import { text } from "./texts.js";

const token = () => document.querySelector("meta[name=csrf-token]").content;

async function change(place, action) {
  const body = new URLSearchParams({ action, csrf_token: token() });
  const answer = await fetch(place.dataset.doubt, { method: "POST", body })
    .then((response) => response.json())
    .catch(() => ({}));
  if (!answer.button) {
    const problem = place.querySelector(".problem");
    problem.textContent = answer.problem ?? text("doubt_not_saved");
    problem.hidden = false;
    return;
  }
  // The notice above the list may grow, and the card must stay under the pointer.
  const top = place.getBoundingClientRect().top;
  const fresh = document.createRange().createContextualFragment(answer.button).firstElementChild;
  place.replaceWith(fresh);
  document.getElementById("doubts").innerHTML = answer.status;
  scrollBy(0, fresh.getBoundingClientRect().top - top);
  fresh.querySelector("button")?.focus({ preventScroll: true });
}

function post(address) {
  const form = Object.assign(document.createElement("form"), { method: "post", action: address });
  const field = { type: "hidden", name: "csrf_token", value: token() };
  form.append(Object.assign(document.createElement("input"), field));
  document.body.append(form);
  form.submit();
}

document.addEventListener("click", (event) => {
  const button = event.target.closest?.("[data-doubt] button, #doubts [data-posts]");
  // The second half of a double click would land on Withdraw.
  if (!button || event.detail > 1) return;
  if (button.dataset.posts) post(button.dataset.posts);
  else change(button.closest("[data-doubt]"), button.value);
});
