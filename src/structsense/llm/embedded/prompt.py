"""Turn chat messages into token ids, keeping control tokens out of the messages' text."""

import re
import uuid
from typing import Any

from structsense.llm.embedded.records import RequestError

# Text averages four characters a token. A prompt far beyond that is refused without being tokenised.
_MOST_CHARACTERS_A_TOKEN = 16


class PromptEncoder:
    """Applies a model's chat template and tokeniser."""

    def __init__(self, tokenizer: Any, special_tokens: list[str], context_window: int) -> None:
        self._tokenizer = tokenizer
        self._window = context_window
        self._cut = uuid.uuid4().hex
        choices = "|".join(re.escape(token) for token in special_tokens if len(token) > 1) or "(?!)"
        self._special_start = re.compile(f"(?={choices}).", re.DOTALL)

    def encode(self, messages: list[dict[str, str]]) -> list[int]:
        """Return the prompt's ids, which leave room for at least one token of reply."""
        characters = sum(len(message["content"]) for message in messages)
        if characters > self._window * _MOST_CHARACTERS_A_TOKEN:
            raise self._too_long(f"{characters} characters")
        # The tokeniser finds `<|im_end|>` anywhere, so such text is tokenised in two pieces, cut after `<`.
        marked = [
            message | {"content": self._special_start.sub(rf"\g<0>{self._cut}", message["content"])}
            for message in messages
        ]
        try:
            prompt = self._tokenizer.apply_chat_template(
                marked, True, extra_context={"enable_thinking": False}
            )
        except RuntimeError as error:
            raise RequestError(
                400, f"The chat template refuses these messages: {error}", "messages"
            ) from error
        ids: list[int] = []
        for piece in prompt.split(self._cut):
            ids += self._tokenizer.encode(piece, add_special_tokens=False).input_ids.data[0].tolist()
        if len(ids) >= self._window:
            raise self._too_long(f"at least {len(ids)} tokens")
        return ids

    def _too_long(self, size: str) -> RequestError:
        message = (
            f"This model's maximum context length is {self._window} tokens, and the messages have {size}."
        )
        return RequestError(400, message, "messages", "context_length_exceeded")
