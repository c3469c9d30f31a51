"use strict";
const one = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const text = one("#text");
const marks = all("#text mark");
const cards = all("article[data-group]");
const cardsOf = (mark) => mark.dataset.cards.split(" ").map((number) => document.getElementById("c" + number));
const shownCardsOf = (mark) => cardsOf(mark).filter((card) => !card.hidden);
const startOf = (mark) => Number(mark.id.slice(1));
let position = -1;
let currentCard = null;

function showPanel(id) {
  for (const button of all("nav button")) {
    const own = button.getAttribute("aria-controls");
    button.setAttribute("aria-pressed", own === id);
    document.getElementById(own).hidden = own !== id;
  }
}

// Blocks out of view have only an estimated height, so a far jump needs a second go once they are laid out.
function reveal(element, block) {
  element.scrollIntoView({ block });
  requestAnimationFrame(() => requestAnimationFrame(() => {
    if (element.classList.contains("current")) element.scrollIntoView({ block });
  }));
}

function select(index, end, card) {
  for (const element of all(".current")) element.classList.remove("current");
  position = index;
  currentCard = card;
  for (let at = index; at < marks.length && startOf(marks[at]) < end; at++) marks[at].classList.add("current");
  card.classList.add("current");
  one("#status").textContent = [...card.querySelector("header").children].map((part) => part.textContent).join(" · ");
}

// A card's links hold its spans, which may each be cut into several marks. Take the shortest at this place.
function spanAt(card, offset) {
  const spans = [...card.querySelectorAll("a[data-end]")]
    .map((link) => ({ start: Number(link.hash.slice(2)), end: Number(link.dataset.end) }));
  return spans.filter((span) => span.start <= offset && offset < span.end)
    .sort((a, b) => (a.end - a.start) - (b.end - b.start))[0];
}

function selectMark(index, card) {
  const span = spanAt(card, startOf(marks[index]));
  select(marks.indexOf(document.getElementById("t" + span.start)), span.end, card);
  position = index;
  showPanel(card.closest("section").id);
  reveal(card, "nearest");
}

// Each span is a stop where it begins, so that nested mentions are all reached.
function step(direction) {
  for (let at = Math.max(position, 0); at >= 0 && at < marks.length; at += direction) {
    const start = startOf(marks[at]);
    let stops = shownCardsOf(marks[at]).filter((card) => spanAt(card, start).start === start);
    if (direction < 0) stops.reverse();
    if (at === position) stops = stops.slice(stops.indexOf(currentCard) + 1);
    if (stops.length) {
      selectMark(at, stops[0]);
      return reveal(marks[at], "center");
    }
  }
}

function applyFilters() {
  const groups = new Set(all("#groups :checked").map((box) => box.value));
  const threshold = Number(one("#score").value);
  const keepsUnscored = one("#unscored").checked;
  const wanted = one("#search").value.trim().toLowerCase();
  let count = 0;
  for (const card of cards) {
    const { group, score } = card.dataset;
    const passes = groups.has(group) && (score === undefined ? keepsUnscored : Number(score) >= threshold)
      && (!wanted || card.textContent.toLowerCase().includes(wanted));
    if (card.hidden === passes) card.hidden = !passes;
    count += passes;
  }
  for (const block of new Set(cards.map((card) => card.parentNode))) {
    block.hidden = !block.querySelector("article:not([hidden])");
  }
  for (const mark of marks) {
    const shown = shownCardsOf(mark);
    const colours = shown.map((card) => card.dataset.colour).filter((colour) => colour !== undefined);
    const style = colours.length ? "c" + colours[0] + (colours.length > 1 ? " nested" : "") : shown.length ? "quote" : "off";
    if (mark.className !== style) mark.className = style;
  }
  one("#threshold").textContent = threshold.toFixed(2);
  one("#shown").textContent = count < cards.length ? `${count} of ${cards.length} shown` : "";
}

text.addEventListener("click", (event) => {
  const mark = event.target.closest("mark");
  const shown = mark ? shownCardsOf(mark) : [];
  if (!shown.length || !getSelection().isCollapsed) return;
  const index = marks.indexOf(mark);
  selectMark(index, shown[index === position ? (shown.indexOf(currentCard) + 1) % shown.length : 0]);
});

one("aside").addEventListener("click", (event) => {
  const link = event.target.closest("a[data-end]");
  const button = event.target.closest("button");
  const mark = link && document.getElementById(link.hash.slice(1));
  if (mark) {
    event.preventDefault();
    select(marks.indexOf(mark), Number(link.dataset.end), link.closest("article"));
    reveal(mark, "center");
  } else if (button?.closest("nav")) {
    showPanel(button.getAttribute("aria-controls"));
  } else if (button) {
    for (const box of all("#groups input")) box.checked = button.id === "all";
    applyFilters();
  }
});

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.id === "search") return;
  if (event.key === "n" || event.key === "p") {
    text.focus({ preventScroll: true });
    step(event.key === "n" ? 1 : -1);
  } else if (event.key === "Enter" && event.target === text && currentCard) {
    showPanel(currentCard.closest("section").id);
    currentCard.focus();
  } else if (event.key === "/" && cards.length) {
    event.preventDefault();
    one("#filters").open = true;
    one("#search").focus();
  }
});

one("#previous").addEventListener("click", () => step(-1));
one("#next").addEventListener("click", () => step(1));
if (cards.length) {
  one("form").addEventListener("input", applyFilters);
  one("form").addEventListener("submit", (event) => event.preventDefault());
  one("#filters").open = !matchMedia("(max-width: 760px)").matches;
}
