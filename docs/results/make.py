"""Write the result's JSON Schema, and an example of each task type from a scripted reply."""

import asyncio
import sys
from pathlib import Path

from structsense.app import StructSenseFlow
from structsense.facts.format import Result
from structsense.storage import write_json

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parents[1] / "tests"))

TEXT = "DeepLabCut tracked the mice. Epilepsy damaged the amygdala."
QUOTE = "Epilepsy damaged the amygdala"
RELATION = {
    "head": "Epilepsy",
    "head_type": "disease",
    "relation": "damages",
    "tail": "amygdala",
    "tail_type": "brain region",
}
EVENT = {"trigger": "damaged", "event_type": "injury", "arguments": [{"role": "site", "text": "amygdala"}]}
TASKS = {
    "ner": (
        {"schema": "entities"},
        {
            "entities": [
                {"entity": "amygdala", "label": "BRAIN_REGION"},
                {"entity": "rats", "label": "SPECIES"},
            ]
        },
    ),
    "keyphrase_extraction": ({"schema": "key_phrases"}, {"key_terms": ["Epilepsy"]}),
    "relation_extraction": ({"schema": "relations"}, {"relations": [RELATION | {"quote": QUOTE}]}),
    "event_extraction": ({"schema": "events"}, {"events": [EVENT | {"quote": QUOTE}]}),
    "resource": (
        {"schema": "resources"},
        {"resources": [{"name": "DeepLabCut", "type": "Tool", "specific_target": "mice"}]},
    ),
    "structured_extraction": (
        {"schema": "paper"},
        {"organisms": ["mice"], "findings": [{"statement": QUOTE}]},
    ),
    "extraction": (
        {"instruction": "List the injuries"},
        {"injuries": [{"site": "amygdala", "quote": QUOTE}]},
    ),
}
DRAFT = {"records": [{"name": "injuries", "many": True, "fields": [{"name": "site", "type": "string"}]}]}


def main():
    from scripted import ScriptedServer

    write_json(HERE.parent / "result.schema.json", Result.model_json_schema())
    with ScriptedServer() as server:
        for name, (settings, reply) in TASKS.items():
            server.scripts = {"extraction": reply, "pick": {"schema": "new"}, "draft": DRAFT}
            flow = StructSenseFlow(
                source_text=TEXT,
                model="scripted",
                base_url=server.url,
                no_cache=True,
                collection="example",
                **settings,
            )
            write_json(HERE / f"{name}.json", asyncio.run(flow.information_extraction_task()))


if __name__ == "__main__":
    main()
