// Saves a draft as it is typed, and keeps its previews fresh. The forms also work without this.

const PAUSE_MS = 300;
const RETRY_MS = 3000;
const KEEPALIVE_LIMIT = 60_000;

function autosave(form) {
  const status = form.querySelector("#saved");
  const conflict = form.querySelector("#conflict");
  let unsaved = false;
  let saving = null;
  let isReachable = true;
  let timer;

  function say(text, failed = false) {
    status.textContent = text;
    status.classList.toggle("problem", failed);
  }

  function saveIn(delay) {
    unsaved = true;
    clearTimeout(timer);
    timer = setTimeout(save, delay);
  }

  // One at a time, so that older text can never land on top of newer.
  function save() {
    if (saving || !unsaved) return;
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
      refresh(new DOMParser().parseFromString(await response.text(), "text/html"));
      say(unsaved ? "Saving…" : "Draft saved");
    } catch {
      isReachable = false;
      say("Not saved: the server cannot be reached. Trying again…", true);
      saveIn(RETRY_MS);
    }
  }

  function refuse(code, reason) {
    say(`Not saved. ${reason}`, true);
    if (code !== 409) return;
    // From here on nothing is sent, so that what was typed stays in view.
    unsaved = false;
    conflict.querySelector("strong").textContent = reason;
    conflict.hidden = false;
  }

  form.addEventListener("input", ({ target }) => {
    if (target.type === "file" || !conflict.hidden) return;
    say("Saving…");
    saveIn(PAUSE_MS);
  });

  form.addEventListener("change", ({ target }) => {
    if (!conflict.hidden) return;
    if (target.matches("[data-upload]")) say("Reading the file…");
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
    saving.then(() => form.requestSubmit(event.submitter));
  });

  addEventListener("beforeunload", (event) => {
    if (!unsaved) return;
    if (status.classList.contains("problem")) event.preventDefault();
    else post(form);
  });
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

function refresh(page) {
  for (const region of document.querySelectorAll("[data-live], [id$='-remarks']")) {
    const fresh = page.getElementById(region.id);
    if (fresh && !fresh.isEqualNode(region)) region.replaceChildren(...fresh.childNodes);
  }
  for (const control of document.querySelectorAll("[aria-invalid]")) {
    control.ariaInvalid = page.getElementById(control.id)?.ariaInvalid ?? null;
  }
}

addEventListener("submit", ({ submitter, defaultPrevented }) => {
  if (defaultPrevented || !submitter?.dataset.busy) return;
  const began = Date.now();
  submitter.textContent = submitter.dataset.busy;
  const tick = () => (submitter.textContent = `${submitter.dataset.busy} ${Math.round((Date.now() - began) / 1000)} s`);
  const timer = setInterval(tick, 1000);
  addEventListener("pagehide", () => clearInterval(timer));
});

const form = document.querySelector("form[data-draft]");
if (form) autosave(form);
document.querySelector("[aria-invalid]")?.focus();
