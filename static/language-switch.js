// Changing the language loads the page again, so it waits until that would lose nothing.

const form = document.getElementById("language-switch");
const held = form.querySelector("[data-held]");
let isCleared = false;

// A page that saves as it is typed adds a promise of whether all is saved.
async function isAllSaved() {
  const saves = [];
  dispatchEvent(new CustomEvent("blindcal:leaving", { detail: saves }));
  const saved = await Promise.all(saves);
  return saved.every(Boolean) && dispatchEvent(new Event("beforeunload", { cancelable: true }));
}

form.addEventListener("submit", async (event) => {
  if (isCleared) return;
  event.preventDefault();
  held.hidden = await isAllSaved();
  held.textContent = held.hidden ? "" : held.dataset.held;
  if (!held.hidden) return;
  // Scripts keep a page's state in its address.
  const { pathname, search, hash } = location;
  if (new URL(form.elements.next.value, location).pathname === pathname) {
    form.elements.next.value = pathname + search + hash;
  }
  // A form ignores a submission while it is still handling one.
  setTimeout(() => {
    isCleared = true;
    form.requestSubmit(event.submitter);
    isCleared = false;
  });
});

form.querySelector("details").addEventListener("toggle", () => (held.hidden = true));
