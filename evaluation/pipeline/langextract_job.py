"""Run LangExtract, in its own environment: langextract_job.py SOURCE RESULT BASE_URL LABEL..."""

import json
import sys
from pathlib import Path

import langextract as lx
from langextract.factory import ModelConfig

source, result, base_url, *labels = sys.argv[1:]

# LangExtract derives its reply schema from the examples, so the shortest usable example shows each label once.
shown = [lx.data.Extraction(label, f"Name{number}") for number, label in enumerate(labels)]
example = lx.data.ExampleData(", ".join(extraction.extraction_text for extraction in shown), shown)

document = lx.extract(
    Path(source).read_text("utf-8"),
    prompt_description="Extract the named entities in order of appearance, spelled exactly as in the text.",
    examples=[example],
    config=ModelConfig("gpt-4o-mini", "openai", {"api_key": "x", "base_url": base_url, "max_workers": 8}),
    max_char_buffer=2000,
    max_workers=8,
)

# Written in the shape of the other two tools' results.
entities = [
    {"label": e.extraction_class, "occurrences": [{"global_start": at.start_pos, "global_end": at.end_pos}]}
    for e in document.extractions
    if (at := e.char_interval)
]
Path(result).write_text(json.dumps({"entities": entities}))
