"""OpenAI's chat-completion request and response, to and from the engine's records."""

import secrets
import time
import uuid
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from structsense.llm.embedded.grammar import UnsupportedSchemaError, grammar
from structsense.llm.embedded.records import Completion, Job, RequestError


class _Part(BaseModel):
    text: str


class _Message(BaseModel):
    role: Literal["system", "developer", "user", "assistant"]
    content: str | list[_Part]

    def plain(self) -> dict[str, str]:
        text = (
            self.content if isinstance(self.content, str) else "\n".join(part.text for part in self.content)
        )
        return {"role": "system" if self.role == "developer" else self.role, "content": text}


class _NamedSchema(BaseModel):
    body: dict[str, Any] = Field(alias="schema")


class _Format(BaseModel):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: _NamedSchema | None = None

    def grammar(self) -> str | None:
        if self.type != "json_schema":
            return grammar({"type": "object"}) if self.type == "json_object" else None
        if not self.json_schema:
            raise UnsupportedSchemaError("json_schema is missing")
        return grammar(self.json_schema.body)


class _Request(BaseModel):
    messages: list[_Message] = Field(min_length=1)
    response_format: _Format | None = None
    max_tokens: int | None = Field(None, ge=1)
    max_completion_tokens: int | None = Field(None, ge=1)
    temperature: float | None = Field(None, ge=0, le=2)
    top_p: float | None = Field(None, ge=0, le=1)
    seed: int | None = None
    stop: str | list[str] | None = None
    frequency_penalty: float | None = Field(None, ge=-2, le=2)
    presence_penalty: float | None = Field(None, ge=-2, le=2)
    logprobs: bool | None = None
    # Ignoring these would give a reply of another shape than the caller asked for.
    n: Literal[1] | None = None
    stream: Literal[False] | None = None
    tools: list[Any] | None = Field(None, max_length=0)


def parse_request(body: bytes) -> Job:
    """Return the job that a request's body asks for, or raise a 400."""
    try:
        request = _Request.model_validate_json(body)
        rules = request.response_format.grammar() if request.response_format else None
    except ValidationError as error:
        first = error.errors()[0]
        param = str(first["loc"][0]) if first["loc"] else None
        raise RequestError(
            400, f"Unsupported value of {param or 'the body'}: {first['msg']}.", param
        ) from error
    except UnsupportedSchemaError as error:
        raise RequestError(400, f"Invalid schema for response_format: {error}.", "response_format") from error
    stop = [request.stop] if isinstance(request.stop, str) else request.stop or []
    return Job(
        messages=[message.plain() for message in request.messages],
        grammar=rules,
        max_tokens=request.max_completion_tokens or request.max_tokens,
        temperature=1.0 if request.temperature is None else request.temperature,
        top_p=1.0 if request.top_p is None else request.top_p,
        seed=secrets.randbits(32) if request.seed is None else request.seed % 2**32,
        stop=[text for text in stop if text],
        frequency_penalty=request.frequency_penalty or 0.0,
        presence_penalty=request.presence_penalty or 0.0,
        logprobs=bool(request.logprobs),
    )


def completion_body(model: str, completion: Completion) -> dict[str, Any]:
    logprobs = None
    if completion.logprobs is not None:
        # The runtime reports the chosen token only, so there are no alternatives to list.
        content: list[dict[str, Any]] = [
            {"token": t, "logprob": p, "bytes": None, "top_logprobs": []} for t, p in completion.logprobs
        ]
        logprobs = {"content": content}
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": completion.text},
        "finish_reason": completion.finish_reason,
        "logprobs": logprobs,
    }
    return {
        "id": f"chatcmpl-{uuid.uuid4().hex}",
        "object": "chat.completion",
        "created": int(time.time()),
        "model": model,
        "choices": [choice],
        "usage": {
            "prompt_tokens": completion.prompt_tokens,
            "completion_tokens": completion.completion_tokens,
            "total_tokens": completion.prompt_tokens + completion.completion_tokens,
        },
    }


def error_body(error: RequestError) -> dict[str, Any]:
    kind = "server_error" if error.status >= 500 else "invalid_request_error"
    return {"error": {"message": error.message, "type": kind, "param": error.param, "code": error.code}}
