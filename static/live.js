// Keeps the parts of a page that are marked data-live up to date, until none is marked.

import { text } from "./texts.js";

const REFRESH_MS = 1500;
// A page that is slow to build waits longer, so that it keeps the server busy a tenth of the time.
const REST_FACTOR = 9;
const FOCUSABLE = "a, button, summary, [tabindex]";

// What differs between two copies of a part although nothing has happened.
function carryOver(part, update) {
  for (const { id, open } of part.querySelectorAll("details[id]")) {
    const twin = update.querySelector(`#${CSS.escape(id)}`);
    twin?.toggleAttribute("open", open);
  }
  const token = document.querySelector("meta[name=csrf-token]").content;
  for (const field of update.querySelectorAll("[name=csrf_token]")) field.value = token;
}

function replace(part, update) {
  const focused = part.contains(document.activeElement) && document.activeElement;
  const alike = (root) =>
    [...root.querySelectorAll(FOCUSABLE)].filter((each) => name(each) === name(focused));
  const place = focused && alike(part).indexOf(focused);
  part.replaceWith(update);
  if (focused) alike(update)[place]?.focus({ preventScroll: true });
}

function name(element) {
  return element.getAttribute("aria-label") ?? element.textContent;
}

// What a page says is happening now, such as "Searching", is marked data-needs-server.
function showTrouble(trouble) {
  for (const each of document.querySelectorAll("[data-needs-server]")) each.hidden = Boolean(trouble);
  const shown = document.getElementById("offline");
  if (trouble && shown?.textContent === text(trouble)) return;
  shown?.remove();
  if (!trouble) return;
  const notice = { id: "offline", className: "notice warning", role: "alert", textContent: text(trouble) };
  document.getElementById("main").prepend(Object.assign(document.createElement("p"), notice));
}

// Gives the name of the trouble, if there is any.
async function refresh() {
  const response = await fetch(location.href, { headers: { "X-Refresh": "1" } });
  if (response.status >= 500) return "offline";
  if (response.redirected && new URL(response.url).pathname.endsWith("/login")) return "signedOut";
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of document.querySelectorAll("[data-live]")) {
    const update = fresh.getElementById(part.id);
    if (!update || part.querySelector("dialog[open], .menu[open], :active, [data-is-busy]")) continue;
    carryOver(part, update);
    // An unchanged part stays, so that it keeps any selection.
    if (!update.isEqualNode(part)) replace(part, update);
  }
}

let rest = REFRESH_MS;
while (document.querySelector("[data-live]")) {
  await new Promise((resolve) => setTimeout(resolve, rest));
  const began = performance.now();
  // A server that is restarting will answer a later try.
  if (!document.hidden) showTrouble(await refresh().catch(() => "offline"));
  rest = Math.min(Math.max(REFRESH_MS, REST_FACTOR * (performance.now() - began)), 10_000);
}
