"""A server on loopback whose answers a test decides, and a mapping service built on it."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit


@contextmanager
def mock_server(answer):
    """`answer(request)` returns a body (bytes or JSON), or `(status, body)`, or `(status, body, headers)`."""
    mock = SimpleNamespace(answer=answer, requests=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url, raw = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
            request = SimpleNamespace(
                path=url.path,
                params=dict(parse_qsl(url.query)),
                headers=self.headers,
                body=json.loads(raw or "null"),
                time=time.monotonic(),
            )
            mock.requests.append(request)
            reply = mock.answer(request)
            status, body, *headers = reply if isinstance(reply, tuple) else (200, reply)
            data = body if isinstance(body, bytes) else json.dumps(body).encode()
            with suppress(ConnectionError):
                self.send_response(status)
                for name, value in {"Content-Length": len(data), **dict(*headers)}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(b"" if self.command == "HEAD" else data)

        do_POST = do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        mock.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        try:
            yield mock
        finally:
            server.shutdown()


def hit(local, label, score):
    return {
        "ontology_id": f"http://purl.obolibrary.org/obo/{local}",
        "ontology_label": label,
        "ontology": local.partition("_")[0],
        "final_score": score,
    }


HITS = {
    "neuron": [hit("CL_0000540", "neuron", 0.98), hit("CL_0000031", "neuroblast", 0.6)],
    "Purkinje cell": [hit("CL_0000121", "Purkinje cell", 0.97)],
    "cortex": [
        hit("UBERON_0001225", "cortex of kidney", 0.6),
        hit("UBERON_0000956", "cerebral cortex", 0.55),
    ],
    "COCO": [hit("NCBITaxon_3402", "Magnolia", 0.01)],
}


def map_batch(request):
    """Answer as the service that structsense 0.0.5 was written for does."""
    return {"results": {item["text"]: HITS.get(item["text"], []) for item in request.body["text"]}}
