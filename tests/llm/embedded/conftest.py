"""A model of random weights, small enough to run the real runtime in a moment, and a stand-in for the hub."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save_file
from tokenizers.pre_tokenizers import ByteLevel

from structsense.llm.embedded import store
from structsense.llm.embedded.convert import Checkpoint, convert
from structsense.llm.embedded.transport import LocalTransport

SPECIAL = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
TOKENS = [*SPECIAL, *sorted(ByteLevel.alphabet()), "th", "the"]
TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m['role'] + '\n' + m['content'] }}<|im_end|>{% endfor %}"
    "<|im_start|>"
)
WIDTH = 64


@pytest.fixture(scope="session")
def checkpoint(tmp_path_factory):
    square = ["self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj", "self_attn.o_proj"]
    square += ["mlp.gate_proj", "mlp.up_proj", "mlp.down_proj"]
    random = np.random.default_rng(0)
    tensors = {f"layers.0.{name}": random.normal(0, 0.2, (WIDTH, WIDTH)) for name in square}
    tensors["embed_tokens"] = random.normal(0, 0.1, (len(TOKENS), WIDTH))
    for name in ("norm", "layers.0.input_layernorm", "layers.0.post_attention_layernorm"):
        tensors[name] = np.ones(WIDTH)
    weights = tmp_path_factory.mktemp("checkpoint") / "model.safetensors"
    save_file({f"model.{name}.weight": t.astype(ml_dtypes.bfloat16) for name, t in tensors.items()}, weights)
    config = {
        "model_type": "llama",
        "num_hidden_layers": 1,
        "max_position_embeddings": 32768,
        "hidden_size": WIDTH,
        "intermediate_size": WIDTH,
        "num_attention_heads": 2,
        "num_key_value_heads": 2,
        "rms_norm_eps": 1e-5,
        "rope_theta": 10000.0,
        "vocab_size": len(TOKENS),
        "bos_token_id": 1,
        "eos_token_id": 2,
    }
    tokenizer = {
        "pre_tokenizer": {"pretokenizers": [{"type": "Digits"}, {"type": "ByteLevel"}]},
        "added_tokens": [{"content": token} for token in SPECIAL],
        "model": {"vocab": {token: i for i, token in enumerate(TOKENS)}, "merges": ["t h", ["th", "e"]]},
    }
    return Checkpoint(config, tokenizer, {"chat_template": TEMPLATE}, weights)


@pytest.fixture(scope="session")
def gguf_file(checkpoint, tmp_path_factory):
    path = tmp_path_factory.mktemp("users files") / "tiny.gguf"
    convert(checkpoint, path)
    return path


class Model:
    """A model and its data folder, as a client sees them."""

    def __init__(self, name, home):
        self.name, self.home = name, home
        self.source = store.resolve(name)
        self.folder = self.source.folder(home)

    async def post(self, text="Hello", schema=None, **body):
        body = {"messages": [{"role": "user", "content": text}], "temperature": 0, "max_tokens": 20} | body
        if schema is not None:
            body["response_format"] = {"type": "json_schema", "json_schema": {"name": "r", "schema": schema}}
        async with httpx.AsyncClient(transport=LocalTransport(self.name, self.home)) as client:
            return await client.post("http://local/v1/chat/completions", json=body)

    async def choice(self, *arguments, **body):
        response = await self.post(*arguments, **body)
        assert response.status_code == 200, response.text
        return response.json()["choices"][0]

    async def text(self, *arguments, **body):
        return (await self.choice(*arguments, **body))["message"]["content"]


@pytest.fixture(scope="session")
def open_model():
    return Model


@pytest.fixture(scope="session")
def tiny(gguf_file, tmp_path_factory):
    model = Model(f"local/{gguf_file}", tmp_path_factory.mktemp("tiny home"))
    store.prepare(model.source, model.folder)
    return model


class HubHandler(BaseHTTPRequestHandler):
    """Serves `server.files` as the repository `lab/tiny`."""

    def do_GET(self):
        self.server.requests.append(f"{self.command} {self.path}")
        files, name = self.server.files, self.path.removeprefix("/lab/tiny/resolve/main/")
        if self.path.startswith("/api/models/lab/tiny/tree/main"):
            listing = [{"type": "file", "path": n, "size": len(b), "oid": "0"} for n, b in files.items()]
            self.answer(200, json.dumps(listing).encode(), {})
        elif name in files:
            digest = hashlib.sha256(files[name]).hexdigest()
            self.answer(200, files[name], {"X-Repo-Commit": "a" * 40, "ETag": f'"{digest}"'})
        else:
            self.answer(404, b"", {"X-Error-Code": "RepoNotFound"})

    def do_HEAD(self):
        self.do_GET()

    def answer(self, status, body, headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), HubHandler) as server:
        server.files, server.requests, server.cache = {}, [], tmp_path / "hub cache"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
        monkeypatch.setenv("HF_HUB_CACHE", str(server.cache))
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        for name in ("HF_TOKEN", "HF_HUB_OFFLINE"):
            monkeypatch.delenv(name, raising=False)
        yield server
        server.shutdown()
