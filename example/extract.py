"""Print the entities of a PDF, with their concepts and pages. Usage: extract.py [MODEL]"""

import asyncio
import sys
from pathlib import Path

from structsense.app import StructSenseFlow

flow = StructSenseFlow(
    agent_config="ner",
    source=Path(__file__).with_name("hippocampus.pdf"),
    model=sys.argv[1] if len(sys.argv) > 1 else "local",
)
result = asyncio.run(flow.information_extraction_task())

for entity in result["entities"]:
    pages = sorted({place["page"] for place in entity["occurrences"]})
    print(entity["entity"], entity["label"], entity["curie"], entity["judge_score"], pages, sep="\t")
