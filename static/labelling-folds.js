// Long context is folded. What a person opens stays open on the next item, also after a reload.

const KEY = `blindcal-folds:${document.getElementById("desk").dataset.study}`;

/** `all` is the last choice for every field at once; `except` names the fields changed since. */
let choice = withStorage((storage) => JSON.parse(storage.getItem(KEY))) ?? { all: false, except: [] };

export function restoreFolds(root) {
  for (const fold of root.querySelectorAll(".fold")) fold.open = choice.all !== choice.except.includes(fold.dataset.field);
}

/** Open them all or, if any is open, fold them all. */
export function toggleFolds(root) {
  const first = root.querySelector(".fold");
  if (!first) return;
  choose({ all: !root.querySelector(".fold[open]"), except: [] }, root);
  focusOn(first);
}

function choose(next, root) {
  choice = next;
  withStorage((storage) => storage.setItem(KEY, JSON.stringify(choice)));
  restoreFolds(root);
}

/** So that Page Down scrolls the passage, and Enter still confirms an answer. */
function focusOn(fold) {
  (fold.open ? fold.lastElementChild : fold.closest(".item")).focus({ preventScroll: true });
}

function withStorage(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null; // Forbidden: the choice lasts as long as this page.
  }
}

document.addEventListener("click", (event) => {
  const fold = event.target.closest(".fold > summary")?.parentElement;
  if (!fold) return;
  event.preventDefault();
  const others = choice.except.filter((name) => name !== fold.dataset.field);
  choose({ ...choice, except: fold.open === choice.all ? [...others, fold.dataset.field] : others }, fold.parentElement);
  if (event.detail) focusOn(fold);
});
