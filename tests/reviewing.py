"""Saved results for the tests of the review's front ends, and the page's service on a port."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from structsense.review.session import Session
from structsense.web.review.service import create_app
from structsense.web.serving import listen, make_server

TOKEN = "a-long-random-token"
MARKUP = "<img src=x onerror=alert(1)>"
TEXT = (
    "🧠𠮷 海马体 and the dentate gyrus hold granule cells.\r\n\r\n"
    f"🐭 Epilepsy harms the dentate gyrus, as {MARKUP} shows. 🧪 The amygdala and 杏仁核 were spared.\n"
)
LABELS = {
    "海马体": "BRAIN_REGION",
    "dentate gyrus": "BRAIN_REGION",
    "granule cells": "CELL_TYPE",
    "Epilepsy": "DISEASE",
    MARKUP: "METHOD",
}
RELATION = {
    "head": "Epilepsy",
    "head_type": "DISEASE",
    "relation": "harms",
    "tail": "dentate gyrus",
    "tail_type": "BRAIN_REGION",
}
ENTITIES = {"entities": [{"entity": text, "label": label} for text, label in LABELS.items()], "key_terms": []}


def saved(run, server, schema="entities", reply=ENTITIES, text=TEXT):
    """Run the pipeline, in a thread because Playwright may have an event loop in this one."""
    server.scripts["extraction"] = reply
    with ThreadPoolExecutor() as pool:
        result = pool.submit(run, source_text=text, schema=schema).result()
    path = Path("result.json").resolve()
    path.write_text(json.dumps(result))
    return path


def statuses(session):
    return {item.text: item.status for item in session.items() if item.status != "pending"}


def item_named(session, text):
    return next(item for item in session.items() if item.text == text)


@contextmanager
def serving(path, model):
    """Yield the session and the page's address."""
    agent = {"model": "scripted", "base_url": model.url}
    with Session(path, agent=agent) as session, listen("127.0.0.1", 0) as listener:
        server = make_server(create_app(session, TOKEN, lambda: setattr(server, "should_exit", True)))
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/{TOKEN}/"
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield session, address
        finally:
            server.should_exit = True
            thread.join()
