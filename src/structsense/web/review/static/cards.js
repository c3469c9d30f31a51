// How an item looks: its card, its row in the queue and its highlights.

import { counted, make, number } from "./dom.js";
import { isMention, labelOf, stopsOf } from "./review.js";

const COLOURS = 10;
const CONTEXT = 60;
const SIGNS = { pending: "", accepted: "✓", changed: "✎", added: "+", rejected: "✕", failed: "!" };
const colours = new Map();

export function colourOf(label) {
  if (!colours.has(label)) colours.set(label, `c${colours.size % COLOURS}`);
  return colours.get(label);
}

export const asText = (value) => (typeof value === "string" ? value : value == null ? "" : JSON.stringify(value));
export const chip = (label) => make("span", { class: `label ${colourOf(label)}` }, label);
const chipOf = (item) => (isMention(item) ? chip(labelOf(item)) : make("span", { class: "label" }, labelOf(item)));

export function row(review, item) {
  const status = review.failureOf(item) ? "failed" : review.statusOf(item);
  const name = review.isSaving(item) ? "saving" : status === "pending" ? "undecided" : status;
  return [
    make("span", { class: `sign ${status} ${name}`, role: "img", "aria-label": name, title: name }, SIGNS[status]),
    make("span", { class: `name ${status}` }, item.text),
    chipOf(item),
    make("small", {}, status === "pending" ? item.doubts[0] : name),
  ];
}

export function card(review, item, text) {
  const status = review.statusOf(item);
  const state = review.failureOf(item)
    ? make("span", { class: "state failed" }, "not saved")
    : status !== "pending" &&
      make("span", { class: `state ${status}` }, `${status} · ${review.isSaving(item) ? "saving…" : "saved"}`);
  const doubts = status === "pending" ? item.doubts : [];
  return [
    make("header", {}, make("h2", { class: status }, item.text), chipOf(item), state),
    item.concept && concept(item.concept),
    isMention(item) && review.stop.span && passage(text, review.stop.span),
    doubts.length > 0 &&
      make(
        "ul",
        { class: "doubts", "aria-label": "Why it is doubtful" },
        doubts.map((doubt) => make("li", {}, doubt)),
      ),
    item.remark && !doubts.some((doubt) => doubt.includes(item.remark)) && make("p", { class: "remark" }, item.remark),
    item.fields.length > 0 && fields(item, review.stop.field),
    facts(review, item, doubts),
  ];
}

export function emptyCard(review, pending) {
  const [title, advice] = !review.items.size
    ? ["Nothing was found", "You can add what was missed."]
    : !pending
      ? ["Every item is decided", "Add what was missed, look back with k, or finish."]
      : review.shown.length
        ? [`${counted(pending, "item")} undecided`, "Press j to go on, or change the filter."]
        : ["No item fits the filter", "Press / to change it."];
  return [make("div", { class: "empty" }, make("h2", {}, title), make("p", {}, advice))];
}

function passage(text, [start, end]) {
  const [before, own, after] = text.excerpt({ start, end }, CONTEXT);
  return make("p", { class: "passage", lang: "" }, before, make("b", {}, own), after);
}

function facts(review, item, doubts) {
  const [count, score] = [item.spans.length, item.score?.toFixed(2)];
  const hasPlaces = isMention(item) && count > 1 && !review.stop.field;
  const parts = [
    score && !doubts.some((doubt) => doubt.includes(score)) && `Judge's score ${score}`,
    count === 1 && item.page && `Page ${item.page}`,
    hasPlaces && `← Place ${number(review.stopNumber + 1)} of ${number(count)} →`,
    !isMention(item) && "← Field →",
  ];
  const notHere =
    hasPlaces &&
    review.statusOf(item) !== "rejected" &&
    make("button", { "data-key": "o" }, "Not here ", make("kbd", {}, "o"));
  return make("p", { class: "facts" }, parts.filter(Boolean).join(" · "), notHere);
}

function concept({ match }) {
  if (!match) return make("p", { class: "concept" }, "no concept");
  const isWeb = /^https?:\/\/\S+$/i.test(match.ontology_id);
  const link = isWeb
    ? make("a", { href: match.ontology_id, target: "_blank", rel: "noopener noreferrer" }, match.curie)
    : match.curie;
  return make("p", { class: "concept" }, match.ontology_label, " ", link);
}

function fields(item, current) {
  const stops = stopsOf(item);
  return make(
    "dl",
    {},
    item.fields.map((field) =>
      make(
        "div",
        { "data-stop": stops.findIndex((stop) => stop.field === field), "aria-current": field === current && "true" },
        make("dt", {}, field.path),
        make(
          "dd",
          {},
          asText(field.value) || make("small", {}, "empty"),
          field.is_inferred && make("span", { class: "flag" }, "inferred"),
          field.rivals.map((rival) => make("div", {}, make("span", { class: "flag bad" }, "conflict"), asText(rival))),
          field.concept?.match && concept(field.concept),
        ),
      ),
    ),
  );
}

/** The classes of a stretch of text. A span with no ID is a place that the reviewer is about to add. */
export function markStyle(review, isShown, spans) {
  const stop = review.stop.span;
  const items = spans.map((span) => review.items.get(span.id)).filter((item) => item && isShown(item.id));
  const kept = items.filter((item) => review.statusOf(item) !== "rejected");
  const mentions = kept.filter(isMention);
  const own = spans.filter((span) => span.id === review.currentId);
  const isHere = own.some((span) => span.start === stop?.[0] && span.end === stop?.[1]);
  return [
    mentions.length
      ? colourOf(labelOf(mentions[0]))
      : kept.length
        ? "quote"
        : items.some(isMention)
          ? "off struck"
          : "off",
    mentions.length > 1 && "nested",
    mentions.length && review.statusOf(mentions[0]) !== "pending" && "kept",
    own.length && (isMention(review.current) ? "related" : "evidence"),
    spans.some((span) => !span.id) ? "current draft" : isHere && "current",
  ]
    .filter(Boolean)
    .join(" ");
}
