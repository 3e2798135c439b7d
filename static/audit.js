// Redraws the audit page as its choices change. They are kept in the address, so that Back and
// a reload lose none. The form also works without this.

import { isComposing } from "./ime.js";

const PAUSE_MS = 400;

const form = document.querySelector("#audit");
const preview = document.querySelector("#preview");
let changes = 0;
let timer;

async function redraw() {
  if (isComposing()) return;
  const mine = changes;
  const filled = [...new FormData(form)].filter(([name, value]) => value && name !== "csrf_token");
  const address = `${location.pathname}?${new URLSearchParams(filled)}`;
  history.replaceState(null, "", address);
  preview.ariaBusy = "true";
  const html = await fetch(address).then((response) => response.text()).catch(() => "");
  if (mine !== changes) return;
  preview.ariaBusy = null;
  const page = new DOMParser().parseFromString(html, "text/html");
  const isDrawn = page.getElementById(preview.id) !== null;
  document.querySelector("#unreachable").hidden = isDrawn;
  if (!isDrawn) return;
  for (const region of document.querySelectorAll("[data-redrawn]")) update(region, page.getElementById(region.id));
}

// In place, so that the focus, an open list and a click under way all survive.
function update(old, fresh) {
  if (old.isEqualNode(fresh) || old.dataset?.isBusy !== undefined) return;
  if (!(old instanceof Element) || old.tagName !== fresh.tagName || old.id !== fresh.id || old.name !== fresh.name) {
    return old.replaceWith(fresh);
  }
  const { value, checked } = fresh;
  for (const { name } of [...old.attributes]) if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) old.setAttribute(name, value);
  const [olds, freshes] = [[...old.childNodes], [...fresh.childNodes]];
  freshes.forEach((child, at) => (olds[at] ? update(olds[at], child) : old.append(child)));
  for (const extra of olds.slice(freshes.length)) extra.remove();
  if (old.type === "checkbox") old.checked = checked;
  if (old.tagName === "SELECT") old.value = value;
}

addEventListener("blindcal:leaving", redraw);

form.addEventListener("input", ({ target }) => {
  if (target.checked && ["humans", "judges"].includes(target.name)) {
    for (const box of target.closest("tr").querySelectorAll("input")) box.checked = box === target;
  }
  changes += 1;
  clearTimeout(timer);
  timer = setTimeout(redraw, target.matches("select, [type=checkbox]") ? 0 : PAUSE_MS);
});
