// Saves a draft as it is typed, and keeps its previews fresh. The forms also work without this.

import { isComposing } from "./ime.js";
import { text } from "./texts.js";

const TRIAL_MS = 500;
const REDRAW_EVERY = 6;
const PAUSE_MS = 300;
const RETRY_MS = 3000;
const KEEPALIVE_LIMIT = 60_000;

let draws = 0;

function autosave(form) {
  const status = document.querySelector("#saved");
  const conflict = document.querySelector("#conflict");
  let unsaved = false;
  let saving = null;
  let isReachable = true;
  let timer;

  function say(words, failed = false) {
    status.textContent = words;
    status.classList.toggle("problem", failed);
  }

  function saveIn(delay) {
    unsaved = true;
    clearTimeout(timer);
    timer = setTimeout(save, delay);
  }

  // One at a time, so that older text can never land on top of newer.
  function save() {
    if (saving || !unsaved || isComposing()) return;
    unsaved = false;
    saving = send().finally(() => {
      saving = null;
      if (unsaved && isReachable) save();
    });
  }

  async function send() {
    try {
      const response = await post(form);
      isReachable = true;
      if (!response.ok) return refuse(response.status, (await response.json()).error);
      refresh(await response.text());
      for (const old of document.querySelectorAll("main > .notice.error:not(#conflict)")) old.remove();
      say(text(unsaved ? "saving" : "saved"));
    } catch {
      isReachable = false;
      say(text("unreachable"), true);
      saveIn(RETRY_MS);
    }
  }

  function refuse(code, reason) {
    say(text("refused", { reason }), true);
    if (code !== 409) return;
    // From here on nothing is sent, so that what was typed stays in view.
    unsaved = false;
    conflict.querySelector("strong").textContent = reason;
    conflict.hidden = false;
  }

  form.addEventListener("input", ({ target }) => {
    if (target.type === "file" || !conflict.hidden) return;
    say(text("saving"));
    saveIn(PAUSE_MS);
  });

  form.addEventListener("change", ({ target }) => {
    if (!conflict.hidden) return;
    if (target.matches("[data-upload]")) say(text("reading"));
    if (target.matches("[data-upload], [data-redraws]")) form.requestSubmit();
  });

  form.addEventListener("submit", (event) => {
    if (!conflict.hidden) {
      event.preventDefault();
      return conflict.querySelector("a").focus();
    }
    unsaved = false;
    if (!saving) return;
    event.preventDefault();
    // The save may draw the button again, or take it away.
    const same = (control) => control.name === "do" && control.value === event.submitter.value;
    saving.then(() => {
      const button = event.submitter?.form ? event.submitter : event.submitter && [...form.elements].find(same);
      form.requestSubmit(button);
    });
  });

  async function saveNow() {
    save();
    while (saving) await saving;
    return !status.classList.contains("problem");
  }

  addEventListener("blindcal:leaving", ({ detail }) => detail.push(saveNow()));

  addEventListener("beforeunload", (event) => {
    if (!unsaved) return;
    if (status.classList.contains("problem")) event.preventDefault();
    else post(form);
  });

  return () => !unsaved && !saving;
}

// Drawing the page reads every file, so that waits until a call has ended, or for a few seconds.
async function followTrial(address, isSaved) {
  let drawnAt;
  for (let turn = 1; ; turn += 1) {
    await new Promise((resolve) => setTimeout(resolve, TRIAL_MS));
    if (!document.querySelector("[data-trying]")) continue;
    try {
      const inFlight = await (await fetch(address)).text();
      if (inFlight === drawnAt && turn % REDRAW_EVERY) continue;
      const drawsBefore = draws;
      const page = await (await fetch(location.href)).text();
      if (!isSaved() || draws !== drawsBefore) continue;
      refresh(page);
      drawnAt = inFlight;
    } catch {
      // A server that is restarting will answer a later try.
    }
  }
}

function post(form) {
  const body = new URLSearchParams(new FormData(form));
  for (const control of form.elements) if (control.type === "file") body.delete(control.name);
  return fetch(location.href, {
    method: "POST",
    body,
    headers: { Accept: "application/json" },
    keepalive: body.toString().length < KEEPALIVE_LIMIT,
  });
}

function refresh(html) {
  const page = new DOMParser().parseFromString(html, "text/html");
  draws += 1;
  for (const region of document.querySelectorAll("[data-live], [id$='-remarks']")) {
    const fresh = page.getElementById(region.id);
    if (!fresh || region.querySelector("[data-is-busy]")) continue;
    if (isComposing() && region.contains(document.activeElement)) continue;
    // A region of controls names them, and is drawn again only when they are other controls.
    if (region.dataset.live && region.dataset.live === fresh.dataset.live) continue;
    if (fresh.dataset.live !== undefined) region.dataset.live = fresh.dataset.live;
    if (region.querySelector(".how[open]")) fresh.querySelector(".how")?.setAttribute("open", "");
    if (!fresh.isEqualNode(region)) region.replaceChildren(...fresh.childNodes);
  }
  for (const control of document.querySelectorAll("#draft [id][aria-describedby]")) {
    control.ariaInvalid = page.getElementById(control.id)?.ariaInvalid ?? null;
  }
}

// A link to a control opens the folds around it.
function reveal(target) {
  if (!target) return;
  for (let fold = target.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  if (target.matches(".whole")) target.querySelector("[type=checkbox]")?.focus();
  else target.focus();
}

const form = document.querySelector("form[data-draft]");
if (form) {
  const isSaved = autosave(form);
  const progress = form.querySelector("[data-progress]");
  if (progress) followTrial(progress.dataset.progress, isSaved);
  reveal(document.getElementById(location.hash.slice(1)) ?? form.querySelector("details[open] [aria-invalid], .card > .pairs [aria-invalid]"));
  form.addEventListener("click", ({ target }) => {
    const link = target.closest("a[href^='#']");
    if (link) reveal(document.getElementById(link.hash.slice(1)));
  });
}
