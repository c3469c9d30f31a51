"""Run LangExtract, in its own environment. The job comes as JSON on standard input, and mentions go out."""

import json
import sys

import langextract as lx
from langextract.factory import ModelConfig

MOST_MENTIONS = 16
REPLY_TOKENS = 800
AT_ONCE = 8


def closed(**properties):
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def bounded_schema(labels):
    """The schema that LangExtract derives, with a bound on the list as ours has.

    Without one the model loops on some sentences, and LangExtract drops a reply that is cut off.
    """
    attributes = {"anyOf": [closed(), {"type": "null"}]}
    kinds = [closed(**{label: {"type": "string"}, f"{label}_attributes": attributes}) for label in labels]
    return closed(extractions={"type": "array", "items": {"anyOf": kinds}, "maxItems": MOST_MENTIONS})


job = json.load(sys.stdin)
examples = [
    lx.data.ExampleData(text, [lx.data.Extraction(label, name) for name, label in mentions])
    for text, mentions in job["examples"]
]
settings = {"api_key": "x", "base_url": job["base_url"], "max_workers": AT_ONCE, "temperature": 0.0}
documents = lx.extract(
    [lx.data.Document(text, document_id=str(number)) for number, text in enumerate(job["texts"])],
    prompt_description="Extract the named entities in order of appearance, spelled exactly as in the text. "
    f"The classes are: {', '.join(job['labels'])}.",
    examples=examples,
    config=ModelConfig("gpt-4o-mini", "openai", settings | {"max_output_tokens": REPLY_TOKENS}),
    output_schema=bounded_schema(job["labels"]),
    batch_length=max(len(job["texts"]), AT_ONCE),
    max_workers=AT_ONCE,
    show_progress=False,
)

# What it could not place in the text is left out, as we leave out ours.
found = {
    document.document_id: [
        (at.start_pos, at.end_pos, extraction.extraction_class)
        for extraction in document.extractions or ()
        if (at := extraction.char_interval) and at.start_pos is not None
    ]
    for document in documents
}
json.dump([found.get(str(number), []) for number in range(len(job["texts"]))], sys.stdout)
