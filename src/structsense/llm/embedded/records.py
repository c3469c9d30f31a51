"""What the parent process and the model's process say to each other."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Job:
    """One reply to generate."""

    messages: list[dict[str, str]]
    grammar: str | None = None
    max_tokens: int | None = None
    temperature: float = 0.0
    top_p: float = 1.0
    seed: int = 0
    stop: list[str] = field(default_factory=list)
    frequency_penalty: float = 0.0
    presence_penalty: float = 0.0
    logprobs: bool = False


@dataclass(frozen=True)
class Completion:
    """A generated reply. `logprobs` pairs each token with its log-probability, if the job asked."""

    text: str
    finish_reason: str
    prompt_tokens: int
    completion_tokens: int
    logprobs: list[tuple[str, float]] | None = None


class RequestError(Exception):
    """A request that gets an HTTP error, with the fields of OpenAI's error object."""

    def __init__(self, status: int, message: str, param: str | None = None, code: str | None = None) -> None:
        super().__init__(status, message, param, code)
        self.status, self.message, self.param, self.code = status, message, param, code
