// Keeps an input method's work from every other script: its keys reach no handler, and `input`
// fires only once the text is settled. Until then, a field fires `composing` instead.

const IME_KEY_CODE = 229;
/** Safari ends a composition first, and then sends the key that ended it. */
const LATE_KEY_MS = 100;
/** What a Chinese keyboard types for these keys, beyond their fullwidth forms. */
const PUNCTUATION = { "\u3002": ".", "\u3010": "[", "\u3011": "]", "\u300a": "<", "\u300b": ">", "\u300c": "{", "\u300d": "}" };

let composingIn = null;
let endedAt = -Infinity;

export const isComposing = () => composingIn !== null && composingIn === document.activeElement;

/** Fullwidth letters, digits and signs as ASCII. Offsets stay the same. */
export const halfwidth = (text) => text.replace(/[\uff01-\uff5e]/g, (sign) => sign.normalize("NFKC"));

/** The shortcut that a key press stands for, in lower case, whether or not an input method is on. */
export function shortcutOf({ key, code }) {
  const typed = key === "Process" ? code.replace(/^(Key|Digit)/, "") : key;
  return (PUNCTUATION[typed] ?? halfwidth(typed)).toLowerCase();
}

const before = (type, act) => addEventListener(type, act, { capture: true });

before("compositionstart", ({ target }) => (composingIn = target));

before("compositionend", ({ target, timeStamp }) => {
  composingIn = null;
  endedAt = timeStamp;
  // Chromium sends no `input` after the end.
  target.dispatchEvent(new Event("input", { bubbles: true }));
});

before("input", (event) => {
  if (!event.isComposing) return;
  event.stopImmediatePropagation();
  event.target.dispatchEvent(new Event("composing", { bubbles: true }));
});

before("keydown", (event) => {
  const isTaken = event.keyCode === IME_KEY_CODE;
  const composes = event.isComposing || (isTaken && event.timeStamp - endedAt < LATE_KEY_MS);
  if (composes || (isTaken && event.target.matches("input, textarea"))) event.stopImmediatePropagation();
  // The browser itself would send the form, close the dialog or clear the search.
  if (composes && isTaken && ["Enter", "Escape"].includes(event.key)) event.preventDefault();
});
