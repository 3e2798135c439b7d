// The behaviour of the macros in ui.html and forms.html. It listens on the document, so it also
// serves the parts of a page that are replaced later.

import { commas, text } from "./texts.js";
import "./ime.js";

const COPIED_MS = 2000;

function on(type, selector, act) {
  document.addEventListener(type, (event) => {
    const found = event.target.closest?.(selector);
    if (found) act(found);
  });
}

on("click", "[data-opens]", (button) => document.getElementById(button.dataset.opens).showModal());
on("click", "[data-closes]", (button) => button.closest("dialog").close());

on("click", "[data-copies]", (button) => {
  document.getElementById(button.dataset.copies).select();
  // navigator.clipboard is missing where a team reaches the server over plain HTTP.
  if (!document.execCommand("copy")) return;
  const label = button.querySelector("span");
  button.dataset.title ??= label.textContent;
  label.textContent = button.dataset.done;
  setTimeout(() => (label.textContent = button.dataset.title), COPIED_MS);
});

on("dragenter", ".drop", (area) => area.classList.add("over"));
for (const type of ["dragleave", "drop"]) on(type, ".drop", (area) => area.classList.remove("over"));
function nameChosenFiles(input) {
  const names = commas([...input.files].map((file) => file.name));
  if (names) input.closest(".drop").querySelector("[data-chosen]").textContent = names;
}
on("change", ".drop input", nameChosenFiles);
// After Back, the browser attaches the files again without a change event, and only after pageshow.
addEventListener("pageshow", () => setTimeout(() => document.querySelectorAll(".drop input").forEach(nameChosenFiles)));
on("change", "[data-submits]", (control) => control.form.requestSubmit());

function closeMenus(except) {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (!menu.contains(except) && !menu.querySelector("dialog[open]")) menu.open = false;
  }
}

document.addEventListener("click", (event) => closeMenus(event.target));
document.addEventListener("keydown", (event) => event.key === "Escape" && closeMenus(null));

// A button counts the seconds while its form is with the server. data-busy gives it other words.
// A file that is sent as soon as it is chosen has no button, so its name does the counting.
addEventListener("submit", ({ target, submitter, defaultPrevented }) => {
  const filled = [...target.querySelectorAll(".drop input")].find((input) => input.files.length);
  const counter = submitter ?? filled?.closest(".drop").querySelector("[data-chosen]");
  if (defaultPrevented || !counter || "isBusy" in counter.dataset) return;
  if (target.getAttribute("method") !== "post" || target.matches("[data-downloads]")) return; // the page stays
  const [began, content] = [Date.now(), [...counter.childNodes]];
  const doing = counter.dataset.busy ?? counter.textContent.trim();
  counter.dataset.isBusy = "";
  if (counter.dataset.busy) counter.textContent = doing;
  const tick = () => (counter.textContent = text("busy", { doing, seconds: Math.round((Date.now() - began) / 1000) }));
  const timer = setInterval(tick, 1000);
  const restore = () => {
    clearInterval(timer);
    delete counter.dataset.isBusy;
    counter.replaceChildren(...content);
  };
  addEventListener("pagehide", restore, { once: true });
});
