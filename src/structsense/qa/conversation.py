"""Settle what a question means before it is searched for: from earlier turns, and among namesakes."""

import asyncio
import re
from collections.abc import Sequence

from structsense.documents.document import Document
from structsense.graph.graph import Graph
from structsense.llm.reply_schemas import object_of
from structsense.qa.asking import text_of
from structsense.qa.inquiry import Inquiry, settled
from structsense.qa.naming import names_in
from structsense.qa.records import Choose, Namesake, Node, Step, Turn
from structsense.qa.terms import terms

TURNS_SHOWN = 3
_TURN_CHARS = 500
_PRONOUN = re.compile(r"\b(?:its?|he|him|his|she|her|they|them|their|th[eo]se)\b", re.I)
_MOST_PASSAGES = 500


async def settle(inquiry: Inquiry, question: str, history: Sequence[Turn], choose: Choose | None) -> None:
    tools, graph = inquiry.tools, inquiry.graph
    tools.question = await _standalone(inquiry, question, history) if history else question
    if history and _PRONOUN.search(tools.question) and terms(tools.question) <= terms(question):
        # The rewording named nothing, as a small model's often does, so the last turn must say what "it" is.
        tools.earlier = " ".join(
            f"{history[-1].question[:_TURN_CHARS]} {history[-1].answer[:_TURN_CHARS]}".split()
        )
    if choose:
        for name, options in (await asyncio.to_thread(_namesakes, graph, tools.question)).items():
            if meant := await settled(choose(name, options)):
                tools.avoided |= await asyncio.to_thread(_passages_of_others, graph, options, meant)


async def _standalone(inquiry: Inquiry, question: str, history: Sequence[Turn]) -> str:
    """Reword a follow-up such as "And where was she born?" so that it can be searched for."""
    lines = [
        " ".join(f"{label}: {text[:_TURN_CHARS]}".split())
        for turn in history[-TURNS_SHOWN:]
        for label, text in (("Asked", turn.question), ("Answered", turn.answer))
    ]
    step, material = Step("rewrite", question), "\n".join([*lines, f"Last question: {question}"])
    schema = object_of(question=text_of(len(question) + 200))
    reworded = (await inquiry.model.ask(step, inquiry.config.prompts.rewrite, material, schema))["question"]
    # A small model may give back an earlier question, which would be answered as if it were this one.
    asked = terms(question)
    is_faithful = terms(reworded) and 2 * len(asked & terms(reworded)) >= len(asked)
    step.observation = " ".join(reworded.split()) if is_faithful else question
    await inquiry.record(step)
    return step.observation


def _namesakes(graph: Graph, question: str) -> dict[str, list[Namesake]]:
    """Return each name of the question that several entities bear."""
    found: dict[str, list[Namesake]] = {}
    with graph.store.reading():
        for name in names_in(graph, question):
            holders = graph.passages_of([node.id for node in name.nodes], 1)
            firsts = {node: holders[node.id][0].passage for node in name.nodes if holders[node.id]}
            if len(set(firsts.values())) < 2:
                continue
            passages = graph.passages(set(firsts.values()))
            for node, number in firsts.items():
                passage, text = passages[number], passages[number].text
                sentences = [text[start:end] for start, end in Document(text).sentences]
                context = max(sentences, key=lambda sentence: len(terms(name.text) & terms(sentence)))
                document = passage.title or graph.sources([passage.source])[passage.source].key
                option = Namesake(Node(node.id, node.name, node.type), document, context)
                found.setdefault(name.text, []).append(option)
    return found


def _passages_of_others(graph: Graph, options: Sequence[Namesake], meant: Namesake) -> set[int]:
    """Return the passages that have one of the namesakes, but not the one that was meant."""
    holders = graph.passages_of([option.node.id for option in options], _MOST_PASSAGES)
    others = {h.passage for node, own in holders.items() if node != meant.node.id for h in own}
    return others - {holder.passage for holder in holders.get(meant.node.id, ())}
