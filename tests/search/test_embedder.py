import os
import subprocess
import sys

import huggingface_hub
import pytest

from structsense.errors import SetupError
from structsense.search.dense import DenseIndex
from structsense.search.embedder import Embedder


def test_texts_that_mean_the_same_are_nearest():
    embedder = Embedder()
    index = DenseIndex.build(embedder.embed_collection(["a tall building", "kidney", "the weather is rainy"]))
    hits = index.search(embedder.embed(["renal", "it rains", "skyscraper"]), 1, 0)
    assert [found.tolist() for found, _ in hits] == [[1], [2], [0]]


def test_a_vector_does_not_depend_on_its_batch():
    assert (Embedder().embed(["cortex", "spleen"])[1] == Embedder().embed(["spleen"])[0]).all()


def test_the_runtime_leaves_no_telemetry_files_and_the_environment_as_it_was(tmp_path):
    Embedder().embed(["fetch the model"])
    code = (
        "import os; from structsense.search.embedder import Embedder; before = dict(os.environ);"
        "Embedder().embed(['neuron']); assert dict(os.environ) == before"
    )
    environment = {"HOME": str(tmp_path), "STRUCTSENSE_HOME": os.environ["STRUCTSENSE_HOME"]}
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)
    assert list(tmp_path.iterdir()) == []


def test_a_model_that_cannot_be_fetched_is_named(monkeypatch):
    def refuse(*_):
        raise OSError("no route")

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refuse)
    with pytest.raises(SetupError, match="embedding model lab/encoder: no route"):
        Embedder("lab/encoder").embed(["neuron"])
