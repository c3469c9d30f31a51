"""The chat's routes.

Chainlit's own app is not served. It has routes for MCP, logins and other chat services, and a page that loads
fonts and styles from other hosts. This one takes the few routes that the page needs.
"""

import re
from pathlib import Path
from string import Template
from typing import Annotated, Any

from chainlit import server
from chainlit.config import config
from chainlit.session import WebsocketSession
from fastapi import FastAPI, HTTPException, Query, Response, UploadFile
from fastapi.responses import FileResponse, HTMLResponse
from fastapi.staticfiles import StaticFiles
from pydantic import Field

from structsense.graph.export.page import graph_page
from structsense.graph.graph import Graph, as_edges
from structsense.graph.model import Statement
from structsense.web.chat.gate import Gate

_STATIC = Path(__file__).with_name("static")
# The drawing carries its own policy. This one gives it an origin of its own, from which it cannot reach the chat.
_DRAWING = {
    "Content-Security-Policy": "sandbox allow-scripts allow-popups; frame-ancestors 'self'",
    "Referrer-Policy": "no-referrer",
}
_Id = Annotated[int, Field(ge=0, lt=2**63)]


def create_app(graph: Graph, token: str) -> FastAPI:
    """Return the service, whose page is at `/TOKEN/`."""
    inner, page = FastAPI(openapi_url=None), _page(f"/{token}")

    @inner.get("/")
    async def show_page() -> Response:
        return HTMLResponse(page)

    @inner.get("/subgraph")
    def draw(fact: Annotated[list[_Id], Query(max_length=1000)]) -> Response:
        with graph.store.reading():
            facts = graph.store.find(Statement, "id", set(fact))
            note = "Some of its facts have since been removed." if len(facts) < len(set(fact)) else ""
            drawing = graph_page(graph, as_edges(facts), title="The answer's subgraph", note=note)
        return HTMLResponse(drawing, headers=_DRAWING)

    inner.post("/project/file")(_receive_file)
    inner.get("/project/translations")(_wording)
    # A browser would send Chainlit's cookie to every other port of this machine too.
    inner.post("/set-session-cookie")(lambda: None)
    for path in ("/logo", "/avatars/StructSense"):
        inner.get(path)(lambda: FileResponse(_STATIC / "icon.svg"))
    inner.get("/auth/config")(server.auth)
    inner.get("/user")(server.get_user)
    inner.get("/project/settings")(server.project_settings)
    inner.get("/project/file/{file_id}")(server.get_file)
    inner.post("/project/action")(server.call_action)
    inner.mount("/ws/socket.io", server.asgi_app)
    inner.mount("/assets", StaticFiles(directory=Path(server.build_dir, "assets")))
    inner.mount("/public", StaticFiles(directory=_STATIC))

    app = FastAPI(openapi_url=None)
    app.add_middleware(Gate, token=token)
    app.mount(f"/{token}", inner)
    return app


def _page(root: str) -> str:
    theirs = Path(server.build_dir, "index.html").read_text("utf-8")
    script, style = (re.findall(rf'"(/assets/[^"]+\.{kind})"', theirs)[0] for kind in ("js", "css"))
    ours = Template(Path(__file__).with_name("page.html").read_text("utf-8"))
    return ours.substitute(root=root, script=script, style=style)


async def _receive_file(session_id: str, file: UploadFile) -> Any:
    """The file is kept as mere bytes: under its own type, the page would show it and a browser would run it."""
    if not (session := WebsocketSession.get_by_id(session_id)):
        raise HTTPException(404, "This chat has ended. Reload the page.")
    if not (content := await file.read()):
        raise HTTPException(400, "It is empty. Check that it was saved or downloaded in full.")
    return await session.persist_file(file.filename or "", "application/octet-stream", content=content)


def _wording() -> dict[str, Any]:
    words = config.load_translation("en-US")
    words["chat"]["input"]["placeholder"] = "Ask a question, or attach a document"
    words["chat"]["watermark"] = "A model can misread. Open a quote to check it."
    return {"translation": words}
