"""Results of every kind, made once by the real pipeline against a scripted model."""

import asyncio
import copy
import functools

import pytest
from export.samples import RUNS
from scripted import ScriptedServer

from structsense.app import StructSenseFlow


def run_pipeline(text, reply, *, judge=None, single=False, **options):
    with ScriptedServer() as server:
        server.scripts = {"extraction": reply, "judge": judge}
        flow = StructSenseFlow(
            source_text=text, model="m", base_url=server.url, skip_stages=["alignment_task"], **options
        )
        return asyncio.run(flow.kickoff() if single else flow.information_extraction_task())


@functools.cache
def _made(name):
    return run_pipeline(**RUNS[name])


@pytest.fixture
def sample():
    """Return a function from a name in `RUNS` to a result that the test may change."""
    return lambda name: copy.deepcopy(_made(name))


@pytest.fixture
def extract():
    return run_pipeline
