import io
import os
import subprocess
import sys

import pyarrow
import pyarrow.parquet
from mock_http import mock_server

COMMIT = "a" * 40
CARD = b"""---
dataset_info:
  features: [{name: text, dtype: string}, {name: figure, dtype: image}]
---
"""
READ = """
import sys
from structsense.graph.hub import dataset_items

def forbid(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1":
        print("looked up", arguments[0])
        raise OSError("not the hub")

sys.addaudithook(forbid)
for item in dataset_items("lab/tiny"):
    print(item.key, item.load().text)
"""


def table():
    data = io.BytesIO()
    rows = {"text": ["One.", "Two."], "figure": [{"bytes": b"no picture", "path": "a.png"}] * 2}
    pyarrow.parquet.write_table(pyarrow.table(rows), data)
    return data.getvalue()


def answer(request):
    files, name = {"README.md": CARD, "train.parquet": table()}, request.path.rpartition("/")[2]
    if "lab/tiny" not in request.path:
        return 404, b"", {"X-Error-Code": "RepoNotFound"}
    if name in files:
        return 200, files[name], {"X-Repo-Commit": COMMIT, "ETag": f'"{len(files[name])}"'}
    if request.path.endswith(f"/tree/{COMMIT}"):
        return [{"type": "file", "path": n, "size": len(data), "oid": "0"} for n, data in files.items()]
    if "/revision/" in request.path:
        return {"id": "lab/tiny", "sha": COMMIT}
    return 404, b"", {"X-Error-Code": "EntryNotFound"}


def test_a_data_set_is_read_by_name_with_no_request_but_for_its_files(tmp_path):
    """It runs in a process of its own, since the libraries read the hub's address when they are imported."""
    with mock_server(answer) as hub:
        ours = {"HF_ENDPOINT": hub.url, "HF_HOME": str(tmp_path), "NO_PROXY": "127.0.0.1"}
        others = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        done = subprocess.run([sys.executable, "-c", READ], env=others | ours, capture_output=True, text=True)
    assert done.stdout == "dataset:lab/tiny/train#0 One.\ndataset:lab/tiny/train#1 Two.\n", done.stderr
    assert all("lab/tiny" in request.path for request in hub.requests)
