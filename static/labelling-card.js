// One item on the page: its widgets, and what this person has said about it.

const EXCERPT = 60;

const mounts = Object.fromEntries(
  await Promise.all(
    [...document.querySelectorAll("link[data-scheme]")].map(async (link) => [
      link.dataset.scheme,
      (await import(link.href)).default,
    ]),
  ),
);

export class Card {
  values = {};
  note = "";
  skipped = false;
  answeredAt = 0;
  seen = false;
  revisiting = false;
  caveat = null;
  #questions = new Map();
  #drafts = new Set();
  #revising = new Set();
  #active;

  /** `page` has `onAnswer` and `onRevise`, given the card, scheme and value, and `onDraft()`. */
  constructor({ item, turn }, element, page) {
    Object.assign(this, { item, turn, element, page });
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
    return this.#drafts.size > 0;
  }

  /** The start of its text, by which a person can tell it from other items. */
  get excerpt() {
    return [...this.element.querySelector(".item-text").textContent.trim().toWellFormed()].slice(0, EXCERPT).join("");
  }

  /** A first answer is a draft until it is confirmed. A change to a stored one needs no confirming. */
  #edit(scheme, value) {
    if (this.values[scheme] != null) this.#revising.add(scheme);
    if (this.#revising.has(scheme)) return this.page.onRevise(this, scheme, value);
    if (value == null) this.#drafts.delete(scheme);
    else this.#drafts.add(scheme);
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
    for (const [scheme, { widget }] of this.#questions) {
      if (skipped || scheme in values) this.#drafts.delete(scheme);
      if (!this.#drafts.has(scheme)) widget.show(this.values[scheme] ?? null);
    }
  }

  /** Send keys to this question. */
  activate(scheme = this.unanswered[0] ?? this.schemes[0]) {
    this.#active = this.#questions.get(scheme);
    for (const { root } of this.#questions.values()) {
      root.classList.toggle("active", root === this.#active.root);
    }
    return this.#active.root;
  }

  /** Whether it handled the key. Some layouts put the digits behind Shift. */
  pressed(event) {
    const digit = /^Digit(\d)$/.exec(event.code)?.[1];
    return this.#press(event.key.toLowerCase()) || Boolean(digit && this.#press(digit));
  }

  #press(key) {
    if (this.#active.widget.press(key)) return true;
    const step = { arrowup: -1, arrowdown: 1 }[key];
    const scheme = this.schemes[this.schemes.indexOf(this.#active.root.dataset.scheme) + step];
    if (scheme) this.activate(scheme).scrollIntoView({ block: "nearest" });
    return Boolean(scheme);
  }

  describe({ values, skipped } = this) {
    if (skipped) return "Skipped";
    return [...this.#questions]
      .filter(([scheme]) => values[scheme] != null)
      .map(([scheme, { widget }]) => widget.describe(values[scheme]))
      .join(", ");
  }
}
