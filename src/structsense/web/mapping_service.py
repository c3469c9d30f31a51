"""The concept-mapping HTTP service."""

import time
from collections.abc import Callable
from typing import Any

from fastapi import APIRouter, Depends, FastAPI, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse

from structsense.errors import ConfigError, StructSenseError
from structsense.ontology.records import Mapper
from structsense.web.access import check_access, read_body
from structsense.web.mapping_protocol import FORMAT_VERSION, MapRequest, batch_reply, single_reply

MAX_BODY_BYTES = 16_000_000

Reply = dict[str, Any]


def create_app(
    mapper: Mapper, searcher: Mapper, ontologies: Callable[[], list[Reply]], token: str | None = None
) -> FastAPI:
    """Return the service. Without a token it answers only requests addressed to loopback.

    `searcher` lists candidates for `/map/search`, so it must not be one whose model can turn them all down.
    """

    async def admit(request: Request) -> None:
        check_access(request.headers, token)

    # FastAPI's documentation pages would load scripts from a CDN.
    app = FastAPI(openapi_url=None, docs_url=None, redoc_url=None)
    app.add_exception_handler(StructSenseError, _explain)
    guarded = APIRouter(dependencies=[Depends(admit)])
    for kind, answerer in {"batch": mapper, "concept": mapper, "search": searcher}.items():
        guarded.add_api_route(f"/map/{kind}", _route(answerer, kind), methods=["POST"])

    @guarded.get("/ontologies")
    def list_ontologies() -> Reply:
        return {"format_version": FORMAT_VERSION, "ontologies": ontologies()}

    # Open to a supervisor that has no token, so it says nothing more.
    @(app if token else guarded).get("/health")
    async def health() -> Reply:
        return {"status": "ok"}

    app.include_router(guarded)
    return app


def _route(mapper: Mapper, kind: str) -> Callable[[Request], Any]:
    async def route(request: Request) -> JSONResponse:
        return await run_in_threadpool(_answer, mapper, kind, await read_body(request, MAX_BODY_BYTES))

    return route


def _answer(mapper: Mapper, kind: str, body: bytes) -> JSONResponse:
    started = time.perf_counter()
    request = MapRequest.read(body)
    if kind == "batch":
        terms, queries = zip(*request.batch(), strict=True)
        reply = batch_reply(terms, mapper.map(queries, request.max_results, request.min_score))
    else:
        query = request.single()
        floor = (request.min_score or 0) if kind == "search" else request.min_score
        reply = single_reply(kind, query, mapper.map([query], request.max_results, floor)[0])
    elapsed = round((time.perf_counter() - started) * 1000, 1)
    return JSONResponse({**reply, "processing_time_ms": elapsed, "format_version": FORMAT_VERSION})


def _explain(_request: Request, error: Exception) -> JSONResponse:
    return JSONResponse({"detail": str(error)}, 400 if isinstance(error, ConfigError) else 503)
