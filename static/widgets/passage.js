// A text that can be selected and highlighted. Offsets count code points, as the server does.

/** The classes that colour each label of a span question. */
export function coloursIn(root) {
  return new Map([...root.querySelectorAll("[data-colour]")].map(({ value, dataset }) => [value, dataset.colour]));
}

/** A label's name. The stylesheet writes it, so that it adds no text for offsets to count. */
export function tag(label, colours) {
  const element = Object.assign(document.createElement("span"), { className: `tag coloured ${colours.get(label)}` });
  element.dataset.label = label;
  return element;
}

/** Each span with the lowest lane that is free at its start, by lane. */
function inLanes(spans) {
  const ends = [];
  const laid = spans
    .toSorted((a, b) => a.start - b.start || b.end - a.end)
    .map((span) => {
      let lane = 0;
      while (ends[lane] > span.start) lane++;
      ends[lane] = span.end;
      return { ...span, lane };
    });
  return laid.sort((a, b) => a.lane - b.lane);
}

export class Passage {
  #element;
  #text;
  #characters;

  constructor(element, text) {
    this.#element = element;
    this.#text = text;
    this.#characters = [...this.#text];
  }

  quote({ start, end }) {
    return this.#characters.slice(start, end).join("");
  }

  /**
   * Each span is underlined in a lane of its own and ends with its label's name, so that neither
   * an overlap nor a colour has to be guessed. `colours` holds the classes of each label.
   */
  highlight(spans, colours) {
    const laid = inLanes(spans);
    const cuts = [0, this.#characters.length, ...spans.flatMap(({ start, end }) => [start, end])];
    const edges = [...new Set(cuts)].sort((a, b) => a - b);
    const pieces = edges.slice(1).flatMap((end, at) => {
      const start = edges[at];
      const over = laid.filter((span) => span.start <= start && end <= span.end);
      let piece = this.quote({ start, end });
      for (const { label, lane } of over) {
        const mark = Object.assign(document.createElement("mark"), { className: `coloured ${colours.get(label)}` });
        mark.style.setProperty("--lane", lane);
        mark.append(piece);
        piece = mark;
      }
      return [piece, ...over.filter((span) => span.end === end).map(({ label }) => tag(label, colours))];
    });
    this.#element.style.setProperty("--lanes", laid.at(-1)?.lane ?? 0);
    this.#element.replaceChildren(...pieces);
  }

  /** The selected part of this text without its outer spaces, or null. */
  get selected() {
    const selection = getSelection();
    const range = selection.rangeCount ? selection.getRangeAt(0) : null;
    if (!range?.intersectsNode(this.#element)) return null;
    let start = this.#offsetOf(range.startContainer, range.startOffset);
    let end = this.#offsetOf(range.endContainer, range.endOffset);
    while (start < end && !this.#characters[start].trim()) start++;
    while (start < end && !this.#characters[end - 1].trim()) end--;
    return start < end ? { start, end } : null;
  }

  /** Select the next or the previous word or, with `stretch`, move only the selection's end. */
  step(direction, stretch) {
    const now = this.selected;
    const words = this.#segments("word");
    const word = !now
      ? words[0]
      : direction > 0
        ? words.find(({ end }) => end > now.end)
        : words.findLast(({ end }) => (stretch ? end < now.end && end > now.start : end <= now.start));
    if (word) this.#select({ start: stretch && now ? now.start : word.start, end: word.end });
  }

  /** Move one edge of the selection by a character, as words without spaces can only be guessed. */
  nudge(edge, direction) {
    const now = this.selected;
    if (!now) return this.step(1, false);
    const places = this.#segments("grapheme").map((each) => each[edge]);
    const place = direction > 0 ? places.find((at) => at > now[edge]) : places.findLast((at) => at < now[edge]);
    const next = { ...now, [edge]: place };
    if (next.start < next.end) this.#select(next);
  }

  #select({ start, end }) {
    getSelection().setBaseAndExtent(...this.#pointAt(start), ...this.#pointAt(end));
  }

  #segments(granularity) {
    let end = 0;
    return [...new Intl.Segmenter(undefined, { granularity }).segment(this.#text)]
      .map(({ segment }) => ({ segment, start: end, end: (end += [...segment].length) }))
      .filter(({ segment }) => segment.trim());
  }

  #offsetOf(node, offset) {
    const before = new Range();
    before.selectNodeContents(this.#element);
    const side = before.comparePoint(node, offset);
    if (side) return side < 0 ? 0 : this.#characters.length;
    before.setEnd(node, offset);
    return [...before.toString()].length;
  }

  #pointAt(codePoints) {
    let units = this.quote({ start: 0, end: codePoints }).length;
    const nodes = document.createTreeWalker(this.#element, NodeFilter.SHOW_TEXT);
    while (units > nodes.nextNode().length) units -= nodes.currentNode.length;
    return [nodes.currentNode, units];
  }
}
