// Parts that several widgets share.

/** Buttons that each have a key. */
export function mountOptions(root, onChoose) {
  const options = [...root.querySelectorAll(".option")];
  for (const option of options) {
    // The second click of a double click would land on an item that nobody has read.
    option.addEventListener("click", (event) => event.detail < 2 && onChoose(option.value));
  }
  return {
    values: options.map((option) => option.value),
    keys: options.map(({ dataset }) => dataset.key),
    titleOf: (value) => titleOf(options.find((each) => each.value === value)),
    highlight(chosen) {
      for (const option of options) {
        option[option.role === "checkbox" ? "ariaChecked" : "ariaPressed"] = String(chosen.includes(option.value));
      }
    },
    press(key) {
      const option = options.find(({ dataset }) => dataset.key === key);
      if (option) onChoose(option.value);
      return Boolean(option);
    },
  };
}

/** Confirm, and the explicit empty answer, for a widget that builds up a list. */
export function mountConfirm(root, list, answer) {
  const confirm = root.querySelector("[data-confirm]");
  const none = root.querySelector("[data-none]");
  confirm.addEventListener("click", (event) => event.detail < 2 && answer(list()));
  none.addEventListener("click", (event) => event.detail < 2 && answer([]));
  return {
    update(saidNone = false) {
      confirm.disabled = !list().length;
      none.ariaPressed = String(saidNone);
    },
    press(key) {
      // Enter on any other button that was reached by Tab must still press that button.
      const isElsewhere = document.activeElement.matches("button:focus-visible:not(.option), a, summary");
      const button = key === "-" ? none : key === "enter" && !isElsewhere ? confirm : null;
      button?.click();
      return Boolean(button);
    },
  };
}

/** A side of a pair has two names, and the layout shows one. */
function titleOf(option) {
  const parts = [...option.lastElementChild.childNodes];
  return (parts.find((part) => part.checkVisibility?.() ?? true) ?? parts[0]).textContent;
}
