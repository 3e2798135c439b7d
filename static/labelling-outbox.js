// Gets answers to the server. Each stays in this browser until the server has committed it.

const PREFIX = "blindcal:";
const BATCH = 50;
const TIMEOUT_MS = 10_000;
const RETRY_MS = [500, 1000, 2000, 4000];

export class Outbox {
  #unsent = new Map();
  #token = document.querySelector("meta[name=csrf-token]").content;
  #clockOffset;
  #lastStamp = 0;
  #busy = false;
  #again = false;
  #failures = 0;
  #retry;
  #stored = true;

  /** The places for which this browser still holds answers of this person. */
  static placesOf(person) {
    let keys = [];
    try {
      keys = Object.keys(localStorage).filter((key) => key.startsWith(`${PREFIX}[`));
    } catch {
      // Forbidden, so nothing was kept.
    }
    const names = new Set(keys.map((key) => key.slice(PREFIX.length, key.lastIndexOf("]") + 1)));
    const places = [...names].map((name) => JSON.parse(name));
    return places.map(([url, study, rater]) => ({ url, study, rater })).filter(({ rater }) => rater === person);
  }

  /**
   * `page` has `onReply(body, answers)` and `onTrouble(status)`; status 0 is no reply.
   * One that wants items in return also has `known()`, which says what it holds already.
   */
  constructor({ url, tokenUrl, study, queue, rater }, serverNow, page) {
    Object.assign(this, { url, tokenUrl, study, queue, rater, page });
    // One key an answer, so that two tabs never overwrite each other's.
    this.prefix = `${PREFIX}${JSON.stringify([url, study, rater])}:`;
    this.#clockOffset = serverNow - Date.now();
    this.#withStorage((storage) => {
      for (const key of Object.keys(storage).sort()) {
        if (key.startsWith(this.prefix)) this.#unsent.set(key, JSON.parse(storage.getItem(key)));
      }
    });
    addEventListener("online", () => this.send());
    addEventListener("beforeunload", (event) => {
      if (this.#unsent.size && !this.#stored) event.preventDefault();
    });
  }

  get unsent() {
    return [...this.#unsent.values()];
  }

  /** Stamp an answer as later than `after` and than all before it, and queue it. */
  add(answer, after) {
    this.#lastStamp = Math.max(Date.now() + this.#clockOffset, this.#lastStamp + 1, after + 1);
    const stamped = { ...answer, answered_at: this.#lastStamp };
    const key = `${this.prefix}${stamped.answered_at}:${stamped.item}`;
    this.#unsent.set(key, stamped);
    this.#withStorage((storage) => storage.setItem(key, JSON.stringify(stamped)));
    return stamped;
  }

  async send() {
    this.#again = this.#busy;
    if (this.#busy || !(this.page.known || this.#unsent.size)) return;
    this.#busy = true;
    clearTimeout(this.#retry);
    const batch = [...this.#unsent].slice(0, BATCH);
    const answers = batch.map(([, answer]) => answer);
    const { status, body } = await this.#request(this.#address(this.page.known ? "answers" : "unsent"), {
      ...this.page.known?.(),
      answers,
      rater: this.rater,
      study: this.study,
    });
    if (status === 400) this.#token = (await this.#request(this.tokenUrl)).body?.token ?? this.#token;
    this.#busy = false;
    if (!body) {
      this.#retry = setTimeout(() => this.send(), RETRY_MS[this.#failures++] ?? RETRY_MS.at(-1));
      return this.page.onTrouble(status);
    }
    this.#failures = 0;
    for (const [key] of batch) this.#forget(key);
    this.page.onReply(body, answers);
    if (this.#again || this.#unsent.size) this.send();
  }

  stopTrying() {
    clearTimeout(this.#retry);
  }

  discard() {
    for (const key of this.#unsent.keys()) this.#forget(key);
  }

  #forget(key) {
    this.#unsent.delete(key);
    this.#withStorage((storage) => storage.removeItem(key));
  }

  async fetchCards(path) {
    const { body } = await this.#request(this.#address(path));
    if (!body) this.send(); // Finds out what is wrong, says so and keeps trying.
    return body?.cards;
  }

  #address(path) {
    const address = new URL(`${this.url}/${path}`, location);
    if (this.queue) address.searchParams.set("queue", this.queue);
    return address;
  }

  async #request(url, sent) {
    try {
      const response = await fetch(url, {
        method: sent ? "POST" : "GET",
        body: JSON.stringify(sent),
        headers: { "Content-Type": "application/json", "X-CSRFToken": this.#token },
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      return { status: response.status, body: response.ok ? await response.json() : null };
    } catch {
      return { status: 0, body: null };
    }
  }

  #withStorage(use) {
    try {
      use(localStorage);
    } catch {
      this.#stored = false; // Full or forbidden: the answers live only as long as this page.
    }
  }
}
