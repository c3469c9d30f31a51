import json
import subprocess
import sys

# The runtime stays out of the tests' own process, as it stays out of the user's.
CROWDED = """
import json, sys
from pathlib import Path
from structsense.llm.embedded.engine import Engine

replies = []
engine = Engine(Path(sys.argv[1]), replies.append)

def submit(number, grammar):
    messages = [{"role": "user", "content": f"{number}" + "a" * 1100}]
    engine.receive({"id": number, "job": {"messages": messages, "grammar": grammar}})

for number in range(8):
    submit(number, 'root ::= "x"{7000}')
for _ in range(60):
    engine.step()
for number in range(8):
    engine.receive({"id": number})
submit(8, 'root ::= "done"')
while engine.busy:
    engine.step()
print(json.dumps(replies))
"""


def test_a_job_is_answered_though_cancelled_ones_filled_the_cache(tiny):
    done = subprocess.run([sys.executable, "-c", CROWDED, tiny.folder], capture_output=True, check=True)
    [reply] = json.loads(done.stdout)
    assert (reply["id"], reply.get("error")) == (8, None)
    assert reply["completion"]["text"] == "done"
