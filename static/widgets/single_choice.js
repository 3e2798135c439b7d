// One label from a list. A key or a tap answers at once.

// Without n, s and u, which the page uses.
const SPARE_KEYS = [..."1234567890abcdefghijklmopqrtvwxyz"];

export default function mount(root, answer) {
  const options = [...root.querySelectorAll(".option")];
  assignKeys(options);
  for (const option of options) {
    // The second click of a double click would land on an item that nobody has read.
    option.addEventListener("click", (event) => event.detail < 2 && answer(option.value));
  }
  return {
    show(value) {
      for (const option of options) option.ariaPressed = String(option.value === value);
    },
    press(key) {
      const option = options.find(({ dataset }) => dataset.key === key);
      if (option) answer(option.value);
      return Boolean(option);
    },
    describe: (value) => value,
  };
}

function assignKeys(options) {
  const isFree = (key) => options.every(({ dataset }) => dataset.key !== key);
  // The label "0" should not answer to the key 1.
  for (const { dataset, value } of options) {
    if (!dataset.key && /^\d$/.test(value) && isFree(value)) dataset.key = value;
  }
  for (const option of options) {
    option.dataset.key ||= SPARE_KEYS.find(isFree) ?? "";
    option.ariaKeyShortcuts = option.dataset.key || null;
    option.querySelector("kbd").textContent = option.dataset.key.toUpperCase();
  }
}
