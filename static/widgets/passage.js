// A text that can be selected and highlighted. Offsets count code points, as the server does.

export class Passage {
  #element;
  #text;
  #characters;

  constructor(element) {
    this.#element = element;
    this.#text = JSON.parse(element.dataset.text);
    this.#characters = [...this.#text];
  }

  quote({ start, end }) {
    return this.#characters.slice(start, end).join("");
  }

  /** Cut the text at every span's edges, so that spans may overlap. */
  highlight(spans) {
    const cuts = [0, this.#characters.length, ...spans.flatMap(({ start, end }) => [start, end])];
    const edges = [...new Set(cuts)].sort((a, b) => a - b);
    const pieces = edges.slice(1).map((end, at) => {
      const start = edges[at];
      const over = spans.filter((span) => span.start <= start && end <= span.end);
      if (!over.length) return this.quote({ start, end });
      const mark = document.createElement("mark");
      mark.textContent = this.quote({ start, end });
      mark.classList.toggle("overlap", over.length > 1);
      mark.dataset.ends = over.filter((span) => span.end === end).map(({ label }) => label).join(", ");
      return mark;
    });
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
    const words = this.#words();
    const word = !now
      ? words[0]
      : direction > 0
        ? words.find(({ end }) => end > now.end)
        : words.findLast(({ end }) => (stretch ? end < now.end && end > now.start : end <= now.start));
    if (!word) return;
    const start = stretch && now ? now.start : word.start;
    getSelection().setBaseAndExtent(...this.#pointAt(start), ...this.#pointAt(word.end));
  }

  #words() {
    let end = 0;
    return [...new Intl.Segmenter(undefined, { granularity: "word" }).segment(this.#text)]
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
