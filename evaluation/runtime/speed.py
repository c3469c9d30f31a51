"""Measure the embedded model's tokens a second: python evaluation/runtime/speed.py [MODEL]"""

import argparse
import asyncio
import json
import time
from dataclasses import dataclass
from typing import Any

import httpx

from structsense.llm.embedded import store
from structsense.llm.embedded.transport import LocalTransport

PASSAGES = [
    "Pyramidal neurons in the hippocampus of adult mice project to the subiculum and the entorhinal cortex, "
    "where parvalbumin interneurons and astrocytes shape their firing.",
    "In rats, microglia of the spinal cord and the dorsal root ganglion stayed active for weeks, as did "
    "oligodendrocytes of the corpus callosum and the optic nerve.",
    "Purkinje cells and granule cells of the cerebellum were counted in zebrafish, then compared with "
    "motor neurons from the brainstem and the tectum of frogs.",
    "Dopaminergic neurons of the substantia nigra reach medium spiny neurons in the striatum of macaques, "
    "and send fewer axons to the thalamus, the amygdala and the globus pallidus.",
]
EXAMPLE = "Bipolar cells in the retina of cats contact amacrine cells."
FOUND = [("Bipolar cells", "CELL"), ("retina", "REGION"), ("cats", "SPECIES"), ("amacrine cells", "CELL")]
ENTITY = {
    "properties": {"entity": {"type": "string"}, "label": {"enum": ["CELL", "REGION", "SPECIES"]}},
    "required": ["entity", "label"],
}
SCHEMA = {"properties": {"entities": {"type": "array", "items": ENTITY}}, "required": ["entities"]}

Body = dict[str, Any]


def prose(passage: str) -> Body:
    return {"messages": [{"role": "user", "content": f"Explain this to a student at length: {passage}"}]}


def extraction(passage: str) -> Body:
    answer = {"entities": [{"entity": entity, "label": label} for entity, label in FOUND]}
    return {
        "messages": [
            {"role": "system", "content": "List every cell type, region and species in the text."},
            {"role": "user", "content": EXAMPLE},
            {"role": "assistant", "content": json.dumps(answer)},
            {"role": "user", "content": passage},
        ],
        "response_format": {"type": "json_schema", "json_schema": {"name": "entities", "schema": SCHEMA}},
    }


@dataclass
class Timing:
    seconds: float
    tokens_in: int
    tokens_out: int
    texts: list[str]


async def timed(client: httpx.AsyncClient, bodies: list[Body], max_tokens: int) -> Timing:
    started = time.perf_counter()
    options = {"temperature": 0, "max_tokens": max_tokens}
    responses = await asyncio.gather(*(client.post("/chat/completions", json=b | options) for b in bodies))
    replies = [response.raise_for_status().json() for response in responses]
    return Timing(
        time.perf_counter() - started,
        sum(reply["usage"]["prompt_tokens"] for reply in replies),
        sum(reply["usage"]["completion_tokens"] for reply in replies),
        [reply["choices"][0]["message"]["content"] for reply in replies],
    )


async def measure(model: str) -> None:
    async with httpx.AsyncClient(transport=LocalTransport(model), base_url="http://local") as client:
        start = await timed(client, [prose("Hello")], 1)
        print(f"Start to first token          {start.seconds:6.1f} s")
        reading = await timed(client, [prose(" ".join(PASSAGES * 6))], 1)
        print(f"Reading a prompt              {reading.tokens_in / reading.seconds:6.0f} tokens/s")
        for name, request in (("prose", prose), ("JSON", extraction)):
            bodies = [request(passage) for passage in PASSAGES]
            await timed(client, bodies, 1)  # caches the prompts, so that the next runs time the writing
            alone, together = await timed(client, bodies[:1], 80), await timed(client, bodies, 80)
            for count, timing in (("one request", alone), ("four at once", together)):
                print(f"{f'Writing {name}, {count}':30}{timing.tokens_out / timing.seconds:6.0f} tokens/s")
            print(f"{'  same reply in both':30}{'yes' if alone.texts[0] == together.texts[0] else 'no':>6}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="local")
    name = parser.parse_args().model
    source = store.resolve(name)
    store.prepare(source, source.folder(None))
    asyncio.run(measure(name))
