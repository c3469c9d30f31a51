"""How much work goes into one chunk."""

import asyncio

from structsense.crew.extractor import Extractor, Reading
from structsense.documents.document import Chunk
from structsense.facts.findings import Findings


async def read_chunk(extractor: Extractor, chunk: Chunk, index: int) -> list[Findings]:
    run, experience = extractor.run, extractor.experience
    text = run.document.text[chunk.start : chunk.end]
    nearest = await asyncio.to_thread(experience.nearest, text) if experience.recent else []
    cases = [found.case for found in nearest if found.case not in extractor.standing][: run.settings.cases]
    return await extractor.read(chunk, Reading(index, [*map(experience.example, reversed(cases))]))
