// One item on the page: its widgets, and what this person has said about it.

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
  #questions = new Map();
  #active;

  constructor({ item, turn }, element, onAnswer) {
    Object.assign(this, { item, turn, element });
    for (const root of element.querySelectorAll("[data-scheme]")) {
      const { scheme } = root.dataset;
      const widget = mounts[scheme](root, (value) => onAnswer(this, scheme, value));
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
    return this.revisiting || (!this.skipped && this.unanswered.length > 0);
  }

  /** Take in an answer, from this page or from the server, unless a newer one is known. */
  apply({ values, note, skipped, answered_at }) {
    if (answered_at <= this.answeredAt) return;
    this.values = skipped ? {} : { ...this.values, ...values };
    Object.assign(this, { note, skipped, answeredAt: answered_at, revisiting: false });
    for (const [scheme, { widget }] of this.#questions) widget.show(this.values[scheme] ?? null);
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

  describe() {
    if (this.skipped) return "Skipped";
    return [...this.#questions]
      .filter(([scheme]) => this.values[scheme] != null)
      .map(([scheme, { widget }]) => widget.describe(this.values[scheme]))
      .join(", ");
  }
}
