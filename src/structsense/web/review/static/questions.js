// The decisions that need an answer first. Each keeps the item that it was opened on.

import { asText, chip } from "./cards.js";
import { make } from "./dom.js";
import { ask } from "./prompt.js";
import { isMention, KEY_TERM } from "./review.js";
import { call } from "./server.js";

const MAX_PLACES = 50;
const PLACE_CONTEXT = 28;
const TYPING_MS = 150;
const PICK = "↑ ↓ to choose";
let draft = "";

const quoted = (text) => `“${text.length > 60 ? `${text.slice(0, 60).toWellFormed()}…` : text}”`;
const note = (text) => make("small", {}, text);

/** An equal name comes first, then those that begin with what was typed, then those that hold it. */
function fitting(names, typed) {
  const fold = (text) => text.toLowerCase().replace(/[\s_-]+/g, " ");
  const rank = (name) => (fold(name) === fold(typed) ? 0 : fold(name).startsWith(fold(typed)) ? 1 : 2);
  return names.filter((name) => fold(name).includes(fold(typed))).sort((a, b) => rank(a) - rank(b));
}

function labelChoices(review, typed, choose, others = []) {
  const used = [...review.items.values()].filter((item) => item.kind === "entity").map((item) => item.label);
  const isOpen = review.task.allows_other_labels;
  const known = fitting([...new Set([...review.task.labels, ...(isOpen ? used : [])])], typed);
  const isNew = isOpen && typed && known[0]?.toLowerCase() !== typed.toLowerCase();
  return [
    ...known.map((label) => ({ content: chip(label), choose: () => choose(label) })),
    ...others,
    ...(isNew ? [{ content: [typed, note("a new label")], choose: () => choose(typed) }] : []),
  ];
}

export function relabel(review) {
  const { id, text } = review.current;
  const choose = (label) => review.decide({ action: "relabel", id, label }, `Relabel ${quoted(text)}`, "changed");
  ask({
    title: `Label for ${quoted(text)}`,
    placeholder: "Type to narrow",
    hint: PICK,
    choices: (typed) => labelChoices(review, typed, choose),
  });
}

function conceptTarget(review) {
  const {
    current: item,
    stop: { field },
  } = review;
  const [text, concept, path] = isMention(item)
    ? [item.text, item.concept, ""]
    : [asText(field.value), field.concept, field.path];
  const choose = (curie) =>
    review.decide({ action: "concept", id: item.id, curie, path }, `Concept for ${quoted(text)}`, "changed");
  return { text, concept, choose };
}

export const clearConcept = (review) => conceptTarget(review).choose(null);

export function chooseConcept(review) {
  const { text, concept, choose } = conceptTarget(review);
  const listed = (matches) => [
    ...[...new Map(matches.map((match) => [match.curie, match])).values()].map((match) => ({
      content: [
        match.ontology_label,
        note(match.curie),
        match.matched_name.toLowerCase() !== match.ontology_label.toLowerCase() &&
          note(`also ${quoted(match.matched_name)}`),
        match.curie === concept?.match?.curie && note("(current)"),
      ],
      choose: () => choose(match.curie),
    })),
    { content: make("i", {}, "No concept fits"), choose: () => choose(null) },
  ];
  async function search(typed, signal) {
    if (typed) await new Promise((resume) => setTimeout(resume, TYPING_MS));
    const found = await call(`concepts?${new URLSearchParams({ text: typed || text.slice(0, 200) })}`, { signal });
    return listed([...(typed ? [] : (concept?.alternatives ?? [])), ...found]);
  }
  ask({ title: `Concept for ${quoted(text)}`, placeholder: "Search the ontologies", hint: PICK, choices: search });
}

export function edit(review) {
  const {
    current: item,
    stop: { field },
  } = review;
  const [path, old] = field ? [field.path, asText(field.value)] : ["entity", item.text];
  const name = field ? `${path} of ${quoted(item.text)}` : `the wording of ${quoted(item.text)}`;
  const [title, isStale] = [`Change ${name}`, review.isSaving(item)];
  function submit(value) {
    if (value !== old || isStale) review.decide({ action: "change", id: item.id, path, value }, title, "changed");
  }
  if (field?.choices.length) {
    const choices = (typed) => [
      ...fitting(field.choices.map(asText), typed).map((value) => ({ content: value, choose: () => submit(value) })),
      ...(typed ? [] : [{ content: make("i", {}, "Empty"), choose: () => submit("") }]),
    ];
    return ask({ title, hint: PICK, placeholder: "Type to narrow", choices });
  }
  ask({
    title,
    value: old,
    hint: field ? "Leave it empty to clear the field" : "As it is written in the text",
    submit,
  });
}

function takeSelection(text) {
  const span = text.selection();
  getSelection().removeAllRanges();
  return span;
}

export function addMention(review, text) {
  function preview(span) {
    text.place("draft", span ? [span] : []);
    text.paint();
    if (span) text.reveal(span);
  }
  function askLabel(span, everywhere) {
    const { start, end } = span;
    const choose = (label) =>
      review.decide({ action: "add_mention", start, end, label, everywhere }, `Add ${quoted(span.text)}`);
    const asTerm = (name) => ({ content: chip(name), choose: () => choose("") });
    ask({
      title: `Label for ${quoted(span.text.trim())}`,
      placeholder: "Type to narrow",
      hint: everywhere ? "Adds it wherever it stands unmarked" : "Adds this place only",
      choices: (typed) => labelChoices(review, typed, choose, fitting([KEY_TERM], typed).map(asTerm)),
      leave: () => preview(null),
    });
    preview(span);
  }
  function places(typed) {
    const found = text.find(typed, MAX_PLACES);
    if (!found.length) return preview(null) ?? [];
    const choice = (span, content, everywhere) => ({
      content,
      preview: () => preview(span),
      choose: () => askLabel(span, everywhere),
    });
    const single = found.map((span) => {
      const [before, own, after] = text.excerpt(span, PLACE_CONTEXT);
      return choice(span, [note(before), make("b", {}, own), note(after)], false);
    });
    return found.length > 1
      ? [choice(found[0], [make("b", {}, found[0].text), note(" everywhere")], true), ...single]
      : single;
  }
  const selected = takeSelection(text);
  if (selected) return askLabel(selected, false);
  ask({
    title: "Add a missed mention",
    placeholder: "Type its words",
    hint: "Or select it in the text, then press m",
    choices: places,
    leave: () => preview(null),
  });
}

export function addRecord(review, text) {
  const near = takeSelection(text)?.start ?? null;
  const kinds = review.task.record_fields;
  function askField(key, values, [name, ...rest]) {
    if (name === undefined) {
      return review.decide(
        { action: "add_record", key, values, near },
        `Add ${quoted(Object.values(values).join(" | "))}`,
      );
    }
    ask({
      title: `New in ${key}: ${name}`,
      hint: `Field ${kinds[key].length - rest.length} of ${kinds[key].length}. Leave it empty to skip it`,
      submit: (value) => askField(key, value ? { ...values, [name]: value } : values, rest),
    });
  }
  const keys = Object.keys(kinds);
  if (keys.length === 1) return askField(keys[0], {}, kinds[keys[0]]);
  const choices = (typed) =>
    fitting(keys, typed).map((key) => ({ content: key, choose: () => askField(key, {}, kinds[key]) }));
  ask({ title: "Add a record to", hint: PICK, choices });
}

export function giveFeedback(review) {
  const failed = review.failures.findLast((failure) => failure.decision.action === "feedback");
  ask({
    title: "Tell the feedback agent what to change",
    value: draft || failed?.decision.text,
    placeholder: "Such as: remove the verbs that are labelled as methods",
    hint: "A model makes the edits. One undo takes them all back",
    leave: (typed) => (draft = typed),
    submit(text) {
      draft = "";
      review.dismiss(failed);
      if (text) review.decide({ action: "feedback", text }, `Feedback ${quoted(text)}`);
    },
  });
}

export function accept(review) {
  const { id, text, is_agents } = review.current;
  if (is_agents || ["pending", "rejected"].includes(review.statusOf(review.current))) {
    review.decide({ action: "accept", id }, `Accept ${quoted(text)}`, "accepted");
  }
  review.advance();
}

export function reject(review) {
  const { id, text } = review.current;
  if (review.statusOf(review.current) !== "rejected")
    review.decide({ action: "reject", id }, `Reject ${quoted(text)}`, "rejected");
  review.advance();
}

export function rejectPlace(review) {
  const { id, text } = review.current;
  review.decide({ action: "reject", id, start: review.stop.span[0] }, `Reject one place of ${quoted(text)}`, "changed");
}
