// The boxes that a prompt is typed in, with their highlights, and the draft that outlives the page.

const PLACEHOLDER = /(\{\{ *[\w.]+ *\}\}|\{[\w.]+\})/;

export const boxes = [...document.querySelectorAll("#editor textarea")];

export function typed() {
  return Object.fromEntries(boxes.map((box) => [box.name, box.value]));
}

// A box gives every line break as LF.
export function plain(text) {
  return text.replace(/\r\n?/g, "\n");
}

function element(name, ...children) {
  const made = document.createElement(name);
  made.append(...children);
  return made;
}

// Marks the placeholders, and the lines that `earlier` lacks.
export function highlight(box, earlier) {
  if (!box.previousElementSibling) {
    box.before(Object.assign(element("div"), { className: "marks", dir: "auto", ariaHidden: true }));
  }
  const known = new Set(plain(earlier).split("\n"));
  const lines = box.value.split("\n").flatMap((line) => {
    const pieces = line.split(PLACEHOLDER).map((text, at) => (at % 2 ? element("mark", text) : text));
    return [element(known.has(line) ? "span" : "ins", ...pieces), "\n"];
  });
  box.previousElementSibling.replaceChildren(...lines);
}

// A browser may refuse to store anything. The page then works without drafts.
function stored(storage, prefix) {
  return {
    read(key) {
      try {
        return JSON.parse(window[storage].getItem(`${prefix} ${key}`));
      } catch {
        return null;
      }
    },
    write(key, value) {
      try {
        if (value) window[storage].setItem(`${prefix} ${key}`, JSON.stringify(value));
        else window[storage].removeItem(`${prefix} ${key}`);
      } catch {}
    },
  };
}

export const drafts = stored("localStorage", "blindcal-draft");
// Ticks say which items the judge got wrong, so they go with the tab.
export const ticks = stored("sessionStorage", "blindcal-examples");
