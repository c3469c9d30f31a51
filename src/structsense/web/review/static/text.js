// The document and its highlights. Offsets count code points, as in Python. Only blocks near the view are marked up.

import { make, one } from "./dom.js";

const root = one("#text");

// A surrogate pair is two UTF-16 units and one code point.
const lengthOf = (text) => text.length - (text.match(/[\uD800-\uDBFF]/g)?.length ?? 0);

export class Text {
  #blocks = [];
  #placed = new Map();
  #near = new Set();
  #spansOf = new WeakMap();
  #style;

  /** `style` gives the classes of a stretch from the spans that cover it, shortest first and then by `layer`. */
  constructor(style, onClick) {
    this.#style = style;
    let start = 0;
    for (const element of root.children) {
      const text = element.textContent;
      this.#blocks.push({ element, text, start, end: (start += lengthOf(text)), spans: new Set(), runs: null });
    }
    const blockOf = new Map(this.#blocks.map((block) => [block.element, block]));
    const observer = new IntersectionObserver(
      (entries) => {
        for (const entry of entries) {
          const block = blockOf.get(entry.target);
          if (entry.isIntersecting) this.#paint(block);
          else this.#near.delete(block);
        }
      },
      { root, rootMargin: "100% 0px" },
    );
    for (const element of root.children) observer.observe(element);
    root.addEventListener("click", (event) => {
      const spans = this.#spansOf.get(event.target);
      if (spans && getSelection().isCollapsed) onClick(spans);
    });
  }

  /** Replace the spans of `owner`. They show at the next `paint`. */
  place(owner, spans) {
    for (const span of this.#placed.get(owner) ?? []) {
      for (const block of this.#covering(span)) block.spans.delete(span);
    }
    this.#placed.set(owner, spans);
    for (const span of spans) {
      for (const block of this.#covering(span)) block.spans.add(span);
    }
  }

  paint() {
    for (const block of this.#near) this.#paint(block);
  }

  reveal(span) {
    const [block] = this.#covering(span);
    if (!block) return;
    this.#paint(block);
    const mark = block.runs.flatMap((run) => run.marks).find((piece) => piece.end > span.start)?.element;
    const [box, view] = [mark, root].map((element) => element.getBoundingClientRect());
    const margin = view.height / 8;
    if (box.top >= view.top + margin && box.bottom <= view.bottom - margin) return;
    mark.scrollIntoView({ block: "center" });
    // Blocks out of view have only an estimated height, so a far jump needs a second go once they are laid out.
    requestAnimationFrame(() =>
      requestAnimationFrame(() => {
        if (mark.matches(".current")) mark.scrollIntoView({ block: "center" });
      }),
    );
  }

  /** The span that the user has selected, or null. */
  selection() {
    const range = getSelection().rangeCount ? getSelection().getRangeAt(0) : null;
    if (!range || !root.contains(range.startContainer)) return null;
    const before = new Range();
    before.setStart(root, 0);
    before.setEnd(range.startContainer, range.startOffset);
    const inside = range.cloneRange();
    if (!root.contains(range.endContainer)) inside.setEnd(root, root.childNodes.length);
    const [start, text] = [lengthOf(before.toString()), inside.toString()];
    return text.trim() ? { start, end: start + lengthOf(text), text } : null;
  }

  /** A span's text, and what stands before and after it in its paragraph, up to `reach` characters. */
  excerpt({ start, end }, reach) {
    const blocks = this.#covering({ start: start - reach, end: end + reach });
    const characters = [...blocks.map((block) => block.text).join("")];
    const part = (from, to) => characters.slice(Math.max(from - blocks[0].start, 0), to - blocks[0].start).join("");
    const [before, after] = [
      part(start - reach, start)
        .split(/\n\s*\n/)
        .at(-1),
      part(end, end + reach).split(/\n\s*\n/)[0],
    ];
    return [
      lengthOf(before) < reach ? before : `…${before.replace(/^\S*\s/, "")}`,
      part(start, end),
      lengthOf(after) < reach ? after : `${after.replace(/\s\S*$/, "")}…`,
    ];
  }

  /** The first places where the words stand: as whole words or, if there are none such, within others. */
  find(words, limit) {
    const whole = this.#blocks.map((block) => block.text).join("");
    const pattern = words.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\s+/g, "\\s+");
    const places = [];
    for (const source of words ? [`(?<![\\p{L}\\p{N}])${pattern}(?![\\p{L}\\p{N}])`, pattern] : []) {
      let [units, start] = [0, 0];
      for (const { 0: text, index } of whole.matchAll(new RegExp(source, "giu"))) {
        [units, start] = [index, start + lengthOf(whole.slice(units, index))];
        if (places.push({ start, end: start + lengthOf(text), text }) === limit) break;
      }
      if (places.length) break;
    }
    return places;
  }

  #covering({ start, end }) {
    let [low, high] = [0, this.#blocks.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.#blocks[middle].end <= start) low = middle + 1;
      else high = middle;
    }
    while (high < this.#blocks.length && this.#blocks[high].start < end) high++;
    return this.#blocks.slice(low, high);
  }

  #paint(block) {
    this.#near.add(block);
    block.runs ??= runsOf(block);
    const spans = [...block.spans].sort((a, b) => a.end - a.start - (b.end - b.start) || a.layer - b.layer);
    for (const run of block.runs) {
      const own = spans.filter((span) => span.start < run.end && span.end > run.start);
      cut(run, own);
      for (const { element, start } of run.marks) {
        const covering = own.filter((span) => span.start <= start && start < span.end);
        const classes = this.#style(covering);
        if (element.className !== classes) element.className = classes;
        this.#spansOf.set(element, covering);
      }
    }
  }
}

/** Give each of a block's text nodes an element of its own, so that page markers and headings stay as they are. */
function runsOf(block) {
  const nodes = [];
  const walker = document.createTreeWalker(block.element, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) nodes.push(walker.currentNode);
  let start = block.start;
  return nodes.map((node) => {
    const [element, characters] = [make("span", {}), [...node.data]];
    node.replaceWith(element);
    element.append(node);
    return { element, characters, start, end: (start += characters.length), shape: "", marks: [] };
  });
}

/** Cut a run wherever a span begins or ends. One whose cuts stand is left alone, which keeps a selection in it. */
function cut(run, spans) {
  const shape = spans
    .map((span) => `${span.start}-${span.end}`)
    .sort()
    .join();
  if (shape === run.shape) return;
  const inner = spans.flatMap((span) => [span.start, span.end]).filter((at) => run.start < at && at < run.end);
  const places = [...new Set([run.start, ...inner, run.end])].sort((a, b) => a - b);
  run.shape = shape;
  run.marks = [];
  run.element.replaceChildren(
    ...places.slice(1).map((end, index) => {
      const start = places[index];
      const text = run.characters.slice(start - run.start, end - run.start).join("");
      if (!spans.some((span) => span.start <= start && start < span.end)) return text;
      run.marks.push({ element: make("mark", {}, text), start, end });
      return run.marks.at(-1).element;
    }),
  );
}
