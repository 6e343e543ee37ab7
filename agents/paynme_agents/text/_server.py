"""Asks a model behind an OpenAI-compatible server."""

import functools
import re
from typing import Any

from paynme_agents.base import UnusableAgentError
from paynme_agents.text._agent import Answer
from paynme_env._kit.checks import require

_NO_SUCH_MODEL = re.compile(
    r"model_not_found|(invalid|unknown|no such) model|model.{0,200}(not found|not exist)", re.I
)
_SHORTEST_SECRET = 8  # a local server's key is a placeholder such as "x", which is in many words


class ChatModel:
    """An `ask` for `text_agent`. `request` has more keywords for the call, such as `temperature`.

    The `openai` library reads `OPENAI_API_KEY` and `OPENAI_BASE_URL`, and retries time-outs and
    rate limits by itself.
    """

    def __init__(self, model: str, **request: Any) -> None:
        if not isinstance(model, str) or not model:
            raise ValueError("name the model, as in llm=gpt-4o-mini")
        self.model, self._request, self._has_answered = model, request, False
        self._openai = require("openai", "llm")
        try:
            self._client = self._openai.OpenAI()
        except self._openai.OpenAIError:
            raise ValueError(
                f"llm={model} needs OPENAI_API_KEY (any text will do for a server that asks for "
                "none), and OPENAI_BASE_URL unless the server is OpenAI's"
            ) from None

    def __call__(self, prompt: str) -> Answer:
        messages = [{"role": "user", "content": prompt}]
        try:
            reply = self._client.chat.completions.create(
                model=self.model, messages=messages, **self._request
            )
            answer = Answer(self._without_key(reply.choices[0].message.content or ""))
        except Exception as error:
            # A server may quote the key, so nothing of the original error is passed on.
            kind = UnusableAgentError if self._is_hopeless(error) else ConnectionError
            failure = kind(self._without_key(f"{type(error).__name__}: {error}"))
        else:
            self._has_answered = True
            for name in ("prompt_tokens", "completion_tokens"):
                count = getattr(reply.usage, name, None)
                setattr(answer, name, count if isinstance(count, int) else None)
            return answer
        raise failure

    def _is_hopeless(self, error: Exception) -> bool:
        """A refused key, an unknown model, a spent quota, or a server that was never there."""
        openai = self._openai
        refusals = openai.AuthenticationError, openai.PermissionDeniedError, openai.NotFoundError
        if isinstance(error, refusals) or getattr(error, "code", None) == "insufficient_quota":
            return True
        if isinstance(error, openai.BadRequestError):
            return _NO_SUCH_MODEL.search(str(error)[:2000]) is not None
        return type(error) is openai.APIConnectionError and not self._has_answered

    def _without_key(self, text: str) -> str:
        key = self._client.api_key or ""
        return text.replace(key, "[key]") if len(key) >= _SHORTEST_SECRET else text

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy reads the key from its own environment."""
        return functools.partial(ChatModel, self.model, **self._request), ()
