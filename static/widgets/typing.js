// Keys of several characters, such as 10. A key that begins another waits for the rest.

import { text } from "../texts.js";

const WAIT_MS = 1200;

export function mountTyping(root, options) {
  const hint = Object.assign(document.createElement("p"), { className: "hint", role: "status" });
  if (options.keys.some((key) => key.length > 1)) root.append(hint);
  let typed = "";
  let timer;

  function clear() {
    clearTimeout(timer);
    typed = hint.textContent = "";
  }

  function finish() {
    const key = typed;
    clear();
    options.press(key);
  }

  function wait() {
    clearTimeout(timer);
    hint.textContent = text("typed", { digits: typed });
    // Without a key of its own, as after a minus sign, the rest must not answer by itself.
    if (options.keys.includes(typed)) timer = setTimeout(() => (hasTheKeys() ? finish() : clear()), WAIT_MS);
  }

  function hasTheKeys() {
    return root.isConnected && root.matches(".active") && !document.activeElement.matches("textarea, input");
  }

  function press(key) {
    const possible = options.keys.filter((each) => each.startsWith(typed + key));
    if (possible.length) {
      typed += key;
      if (possible.every((each) => each === typed)) finish();
      else wait();
    } else if (!typed) return false;
    // A digit that continues no number must not answer the next item unseen.
    else if (key === "enter" || /^\d$/.test(key)) finish();
    else if (key === "escape" || key === "backspace") clear();
    else return false;
    return true;
  }

  return { press, clear };
}
