// One item on the page: its widgets, and what this person has said about it.

import { shortcutOf } from "./ime.js";
import { commas, text } from "./texts.js";

const EXCERPT = 60;

const mounts = Object.fromEntries(
  await Promise.all(
    [...document.querySelectorAll("link[data-scheme]")].map(async (link) => [
      link.dataset.scheme,
      (await import(link.href)).default,
    ]),
  ),
);

/** Plain text needs none of that script, so the first item with more in it loads it. */
let parts;
const loadParts = () => (parts ??= import("./labelling-parts.js"));
if (document.querySelector(".item[data-rich]")) await loadParts();

export class Card {
  values = {};
  note = "";
  skipped = false;
  answeredAt = 0;
  seen = false;
  revisiting = false;
  caveat = null;
  #questions = new Map();
  /** Changes that are not confirmed yet, oldest first. */
  #edits = [];
  #revising = new Set();
  #active;
  #parts;

  /**
   * `page` has `onDraft()`, and `onAnswer(card, scheme, value)`. If it also has `onRevise`, which
   * is given the same, a change to a stored answer goes there and needs no confirming.
   */
  constructor({ item, turn }, element, page) {
    Object.assign(this, { item, turn, element, page });
    if (element.matches("[data-rich]")) this.#parts = loadParts().then((loaded) => loaded.prepare(element).then(() => loaded));
    for (const root of element.querySelectorAll("[data-scheme]")) {
      const { scheme } = root.dataset;
      const widget = mounts[scheme](
        root,
        (value) => page.onAnswer(this, scheme, value),
        (value) => this.#edit(scheme, value),
      );
      this.#questions.set(scheme, { root, widget });
      root.addEventListener("focusin", () => this.activate(scheme));
    }
  }

  get schemes() {
    return [...this.#questions.keys()];
  }

  get unanswered() {
    return this.schemes.filter((scheme) => this.values[scheme] == null);
  }

  get isOpen() {
    return this.revisiting || this.hasDraft || (!this.skipped && this.unanswered.length > 0);
  }

  get hasDraft() {
    return this.#edits.some(({ scheme }) => (this.shown(scheme) ?? this.values[scheme]) != null);
  }

  /** Whether the last thing done on this card was a change that is not confirmed. */
  get canUndoEdit() {
    return this.#edits.at(-1)?.after === this.answeredAt;
  }

  /** The draft, or else the stored answer. */
  shown(scheme) {
    const edit = this.#edits.findLast((each) => each.scheme === scheme);
    return edit ? edit.value : (this.values[scheme] ?? null);
  }

  /** The start of its text, by which a person can tell it from other items. */
  get excerpt() {
    const part = this.element.querySelector(".item-text .judged > :last-child") ?? this.element.querySelector(".item-text");
    return part.querySelector(".pictures") ? "" : [...part.textContent.trim().toWellFormed()].slice(0, EXCERPT).join("");
  }

  /** It has just been put on screen. */
  presented() {
    return this.#parts?.then(({ presented }) => this.element.isConnected && presented(this.element));
  }

  #edit(scheme, value) {
    if (this.page.onRevise && this.values[scheme] != null) this.#revising.add(scheme);
    if (this.#revising.has(scheme)) return this.page.onRevise(this, scheme, value);
    this.#edits.push({ scheme, value, after: this.answeredAt });
    this.page.onDraft();
  }

  /** Change an answer as its widget would. */
  edit(scheme, value) {
    this.#questions.get(scheme).widget.show(value);
    this.#edit(scheme, value);
  }

  undoEdit() {
    const { scheme } = this.#edits.pop();
    this.#questions.get(scheme).widget.show(this.shown(scheme));
    this.page.onDraft();
  }

  leave() {
    this.#revising.clear();
  }

  /** Take in an answer, from this page or from the server, unless a newer one is known. */
  apply({ values, note, skipped, answered_at }) {
    if (answered_at <= this.answeredAt) return;
    this.values = skipped ? {} : { ...this.values, ...values };
    Object.assign(this, { note, skipped, answeredAt: answered_at, revisiting: false });
    this.#edits = this.#edits.filter(({ scheme }) => !skipped && !(scheme in values));
    for (const [scheme, { widget }] of this.#questions) widget.show(this.shown(scheme));
  }

  /** Send keys to this question. */
  activate(scheme = this.unanswered[0] ?? this.schemes[0]) {
    this.#active = this.#questions.get(scheme);
    for (const { root } of this.#questions.values()) {
      root.classList.toggle("active", root === this.#active.root);
    }
    this.#active.widget.activate?.();
    return this.#active.root;
  }

  /** Whether it handled the key. Some layouts put the digits behind Shift. */
  pressed(event) {
    const digit = /^Digit(\d)$/.exec(event.code)?.[1];
    return this.#press(shortcutOf(event)) || Boolean(digit && this.#press(digit));
  }

  #press(key) {
    if (this.#active.widget.press(key)) return true;
    const step = { arrowup: -1, arrowdown: 1 }[key];
    const scheme = this.schemes[this.schemes.indexOf(this.#active.root.dataset.scheme) + step];
    if (scheme) this.activate(scheme).scrollIntoView({ block: "nearest" });
    return Boolean(scheme);
  }

  describe({ values, skipped } = this) {
    if (skipped) return text("skipped");
    const answered = [...this.#questions].filter(([scheme]) => values[scheme] != null);
    return commas(answered.map(([scheme, { widget }]) => widget.describe(values[scheme])));
  }
}
