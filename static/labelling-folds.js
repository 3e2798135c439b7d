// Long context is folded. What a person opens stays open on the next item, also after a reload.

const KEY = `blindcal-open-folds:${document.getElementById("desk").dataset.study}`;
const HAS_ROOM_BESIDE = matchMedia("(min-width: 63rem)");

/** `all` is the last choice for every field at once, if any; `since` has later choices by field. */
let choice = withStorage((storage) => JSON.parse(storage.getItem(KEY))) ?? { all: null, since: [] };

export function restoreFolds(root) {
  for (const fold of root.querySelectorAll(".fold")) {
    const { field, open } = fold.dataset;
    const atFirst = open === "always" || (open === "wide" && HAS_ROOM_BESIDE.matches);
    fold.open = new Map(choice.since).get(field) ?? choice.all ?? atFirst;
  }
}

/** Open them all or, if any is open, fold them all. */
export function toggleFolds(root) {
  const first = root.querySelector(".fold");
  if (!first) return;
  choose({ all: !root.querySelector(".fold[open]"), since: [] });
  restoreFolds(root);
  focusOn(first);
}

function choose(next) {
  choice = next;
  withStorage((storage) => storage.setItem(KEY, JSON.stringify(choice)));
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
  fold.open = !fold.open;
  choose({ ...choice, since: [...new Map(choice.since).set(fold.dataset.field, fold.open)] });
  if (event.detail) focusOn(fold);
});
