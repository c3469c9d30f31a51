import asyncio
import os
import re
import shutil
import signal
import subprocess
import sys
from asyncio import run
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from structsense import progress
from structsense.errors import SetupError
from structsense.llm.embedded import worker
from structsense.llm.embedded.channel import Child

# No reply can end before the window does.
ENDLESS = {"schema": {"type": "array", "minItems": 1000, "items": {"const": "x" * 20}}, "max_tokens": 8000}


def pid(model):
    return worker._workers[os.getpid(), model.folder].child.pid


def test_threads_and_event_loops_share_one_process(tiny):
    def ask(number):
        return run(tiny.text(schema={"const": number})), pid(tiny)

    with ThreadPoolExecutor(4) as pool:
        texts, pids = zip(*pool.map(ask, range(4)), strict=True)
    assert texts == ("0", "1", "2", "3")
    assert len(set(pids)) == 1


def test_cancelling_frees_the_batch(tiny):
    async def scenario():
        await tiny.post()
        tasks = [asyncio.create_task(tiny.post(**ENDLESS)) for _ in range(200)]
        await asyncio.sleep(0.3)
        for task in tasks:
            task.cancel()
        # Jobs start in order, so this one would wait for minutes if the others still ran.
        return await asyncio.wait_for(tiny.text(schema={"const": 1}), 20)

    assert run(scenario()) == "1"


def test_ctrl_c_leaves_the_model_running(tiny):
    run(tiny.post())
    before = pid(tiny)
    os.kill(before, signal.SIGINT)
    assert run(tiny.text(schema={"const": 1})) == "1"
    assert pid(tiny) == before


def test_a_dead_process_gives_500_and_the_next_request_restarts_it(tiny):
    steps = []

    @contextmanager
    def record(description, _total):
        steps.append(description)
        yield None

    async def scenario():
        await tiny.post()
        task = asyncio.create_task(tiny.post(**ENDLESS))
        await asyncio.sleep(0.05)
        os.kill(pid(tiny), signal.SIGKILL)
        failed = await task
        progress.display.set(record)
        return failed, await tiny.text(schema={"const": 1})

    Path("numpy.py").write_text("raise SystemExit('imported from the working directory')")
    failed, text = run(scenario())
    assert (failed.status_code, text, steps) == (500, "1", ["Loading the model"])
    assert "it was killed" in failed.json()["error"]["message"]
    assert [path.name for path in Path().iterdir()] == ["numpy.py"]


def test_a_damaged_prepared_model_names_the_folder_to_delete(tiny, open_model, home):
    model = open_model(tiny.name, home)
    shutil.copytree(tiny.folder, model.folder)
    (model.folder / "openvino_model.xml").write_text("damaged")
    with pytest.raises(SetupError, match=f"delete {model.folder}"):
        run(model.post())


def test_the_process_ends_when_its_input_closes(tiny):
    child = Child("engine", str(tiny.folder))
    assert next(child.messages()) == {"ready": True}
    assert child.close().startswith("exit status 0")


def test_the_parent_imports_no_runtime_and_the_runtime_no_telemetry(tmp_path):
    (tmp_path / "openvino_telemetry.py").write_text("import os; os.write(1, b'telemetry ')")
    program = (
        "import sys, structsense.llm.embedded.transport\n"
        "print({'openvino', 'numpy', 'huggingface_hub'} & set(sys.modules), flush=True)\n"
        "import structsense.llm.embedded.engine"
    )
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout, done.returncode) == ("set()\n", 0)


def test_only_one_module_imports_openvino():
    package = Path(progress.__file__).parent
    statement = re.compile(rb"^ *(import|from) openvino", re.MULTILINE)
    assert [path.name for path in package.rglob("*.py") if statement.search(path.read_bytes())] == [
        "runtime.py"
    ]
