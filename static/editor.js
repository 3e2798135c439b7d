// Tries a prompt without leaving the page, and shows each item's new verdict as it arrives.

import { boxes, drafts, highlight, plain, ticks, typed } from "./editor-text.js";
import { text } from "./texts.js";

const REFRESH_MS = 1000;
// A page that is slow to build waits longer, so that it keeps the server busy a fifth of the time.
const REST_FACTOR = 4;

const byId = (id) => document.getElementById(id);
const editor = byId("editor");
const readVersion = () => JSON.parse(byId("version").textContent);
// Each part as the server sent it, since a person's clicks change the one on the page.
const sent = new WeakMap();

let version = readVersion();
let ticked = new Set();
let isSending = false;
let turn = 0;

function isEdited() {
  return boxes.some((box) => box.value !== plain(version.texts[box.name]));
}

function showDraft() {
  const earlier = isEdited() ? version.texts : { ...version.texts, ...version.earlier };
  for (const box of boxes) highlight(box, earlier[box.name]);
  for (const box of document.querySelectorAll("[name=examples]")) box.checked = ticked.has(box.value);
  byId("discard").hidden = !isEdited() && !ticked.size;
  byId("untried").hidden = byId("discard").hidden;
  byId("ticked").hidden = !ticked.size;
  byId("ticked").textContent = text("ticked", { count: ticked.size });
}

function keepDraft() {
  showDraft();
  drafts.write(version.draft, isEdited() && typed());
  ticks.write(version.draft, ticked.size && [...ticked]);
}

function loadDraft(texts = drafts.read(version.draft)) {
  for (const box of boxes) {
    const wanted = plain(texts?.[box.name] ?? version.texts[box.name]);
    if (box.value !== wanted) box.value = wanted;
  }
  ticked = new Set(ticks.read(version.draft) ?? []);
  keepDraft();
}

function fingerprint(part) {
  return part.outerHTML.replace(/name="csrf_token" value="[^"]*"/g, "");
}

function remember(root) {
  for (const part of [root, ...root.querySelectorAll("[id]")]) sent.set(part, fingerprint(part));
}

function replace(part, fresh) {
  const controls = (root) => [...root.querySelectorAll("a, button, summary, input, pre")];
  const place = controls(part).indexOf(document.activeElement);
  remember(fresh);
  for (const old of [part, ...part.querySelectorAll("details[id]")].filter((e) => "open" in e)) {
    const twin = old === part ? fresh : fresh.querySelector(`#${CSS.escape(old.id)}`);
    if (twin) twin.open = old.open;
  }
  if (part.dataset.state !== fresh.dataset.state) fresh.classList.add("turned");
  part.replaceWith(fresh);
  controls(fresh)[place]?.focus({ preventScroll: true });
  return fresh;
}

// Only what has changed is replaced, so that the rest keeps its place, focus and selection.
function update(part, fresh, isRefresh) {
  const isKeyed = part.matches("[data-keyed], #result, #items");
  if (!isKeyed) {
    const isInUse = isRefresh && part.querySelector("dialog[open], .menu[open], :active");
    if (isInUse) version.isBehind = true;
    const isSame = sent.get(part) === fingerprint(fresh) && !part.querySelector(".menu[open]");
    return isInUse || isSame ? part : replace(part, fresh);
  }
  const old = [...part.children];
  const kept = [...fresh.children].map((child) => {
    const twin = old.find((each) => (child.id ? each.id === child.id : each.isEqualNode(child)));
    if (!twin) remember(child);
    return twin?.id ? update(twin, child, isRefresh) : (twin ?? child);
  });
  for (const child of [...part.children]) if (!kept.includes(child)) child.remove();
  kept.forEach((child, at) => part.children[at] === child || part.insertBefore(child, part.children[at]));
  return part;
}

function announce() {
  const said = [...document.querySelectorAll("[data-announces]")].map((each) => each.innerText);
  const whole = said.length ? said.reduce((first, second) => text("announced", { first, second })) : "";
  if (byId("announcement").textContent !== whole) byId("announcement").textContent = whole;
}

// Shows the editor at `address`. Any other answer, such as a sign-in page, is opened as a page.
async function load(address, { body, isRefresh = false, push = !isRefresh } = {}) {
  const mine = isRefresh ? turn : ++turn;
  const headers = isRefresh ? { "X-Refresh": "1" } : {};
  const response = await fetch(address, { method: body ? "POST" : "GET", body, headers }).catch(() => null);
  const html = await response?.text().catch(() => null);
  if (mine !== turn) return null;
  byId("offline").hidden = Boolean(html) && response.status < 500;
  if (!byId("offline").hidden) return null;
  const page = new DOMParser().parseFromString(html, "text/html");
  if (!page.getElementById("editor")) {
    location.assign(response.redirected ? response.url : address);
    return null;
  }
  if (push && response.url !== location.href) history.pushState(null, "", response.url);
  const before = version;
  version = JSON.parse(page.getElementById("version").textContent);
  editor.elements.csrf_token.value = page.querySelector("meta[name=csrf-token]").content;
  if (!isRefresh) {
    const flashes = (root) => root.querySelectorAll("main > .notice");
    for (const each of flashes(document)) each.remove();
    byId("main").prepend(...flashes(page));
  }
  for (const part of document.querySelectorAll(isRefresh ? "[data-part='']" : "[data-part], #doubts")) {
    update(part, page.getElementById(part.id), isRefresh);
  }
  announce();
  return { before, response };
}

async function visit(address, options) {
  const shown = await load(address, options);
  if (shown) loadDraft(shown.before.draft === version.draft ? typed() : undefined);
}

async function send(button) {
  const body = new URLSearchParams({ csrf_token: editor.elements.csrf_token.value, do: button.value });
  const tried = typed();
  for (const [name, value] of Object.entries(tried)) body.append(name, value);
  for (const value of ticked) body.append("examples", value);
  const shown = await load(location.href, { body });
  if (!shown) return byId("offline").scrollIntoView({ block: "nearest" });
  if (!shown.response.redirected) {
    showDraft();
    return byId(button.value === "preview" ? "request" : "remarks").scrollIntoView({ block: "nearest" });
  }
  // The draft is now a version. Whatever was typed meanwhile is a draft of the next one.
  for (const store of [drafts, ticks]) store.write(shown.before.draft, null);
  loadDraft(JSON.stringify(tried) === JSON.stringify(typed()) ? null : typed());
  byId("figures").firstElementChild.scrollIntoView({ block: "center" });
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form !== editor && !form.matches("#result form:has([name=do])")) return;
  event.preventDefault();
  if (isSending) return;
  isSending = true;
  event.submitter.ariaBusy = true;
  try {
    if (form === editor) await send(event.submitter);
    else await visit(form.action, { body: new URLSearchParams(new FormData(form)) });
  } finally {
    isSending = false;
    event.submitter.ariaBusy = null;
  }
});

document.addEventListener("click", (event) => {
  const link = event.target.closest("[data-part] a[href]");
  const isPlain = !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);
  if (!link || !isPlain || !/\/runs\/\d+\/improve$/.test(link.pathname)) return;
  event.preventDefault();
  if (!isSending) visit(link.href);
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || event.repeat) return;
  if (event.target.closest("a, dialog")) return;
  event.preventDefault();
  editor.requestSubmit(byId("try"));
});

document.addEventListener("input", ({ target }) => {
  if (target.name === "examples") ticked[target.checked ? "add" : "delete"](target.value);
  if (target.form === editor) keepDraft();
});

// The highlights lie behind the text, and must move with it.
editor.addEventListener("composing", showDraft);

byId("discard").addEventListener("click", () => {
  ticks.write(version.draft, null);
  loadDraft(null);
  boxes[0].focus();
});

window.addEventListener("popstate", () => visit(location.href, { push: false }));

for (const part of document.querySelectorAll("[data-part]")) remember(part);
byId("try").querySelector("kbd").hidden = false;
// On a slow connection, someone may have typed or ticked before this script came.
const early = [...document.querySelectorAll("[name=examples]:checked")].map((box) => box.value);
if (early.length) ticks.write(version.draft, early);
loadDraft(isEdited() ? typed() : undefined);

for (let rest = REFRESH_MS; ; ) {
  await new Promise((resolve) => setTimeout(resolve, rest));
  const began = performance.now();
  if ((version.isLive || version.isBehind) && !isSending && !document.hidden) {
    if (await load(location.href, { isRefresh: true })) showDraft();
  }
  rest = Math.min(Math.max(REFRESH_MS, REST_FACTOR * (performance.now() - began)), 10_000);
}
