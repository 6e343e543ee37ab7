"""Asks a model behind an OpenAI-compatible server."""

import contextlib
import functools
import hashlib
import json
import re
from collections.abc import Mapping
from typing import Any

from paynme_agents.base import UnusableAgentError
from paynme_agents.text._agent import Answer
from paynme_env._util.imports import require

# Finish reasons. Servers have many words for a natural end, so those are not listed.
_AT_THE_LIMIT = re.compile(r"length|max_\w*tokens|context_window")
_STOPPED_BY_SERVER = re.compile(r"error|abort|cancel|insufficient|filter|safety|sensitive|recit")

_TRANSPORT = {"extra_headers", "extra_query", "timeout"}  # keywords that the model never sees
_SECRET_NAME = re.compile(r"key$|secret|password|auth|cookie|(access|api|session).token", re.I)
_SHORTEST_SECRET = 8  # a local server's key is a placeholder such as "x", which is in many words
_MOST_QUOTED = 400  # characters of a failure


class _NoAnswerError(Exception):
    """The server replied, but not with an answer of the model's."""


class ChatModel:
    """An `ask` for `text_agent` that calls an OpenAI-compatible server. `llm=MODEL` uses it.

    The `openai` library reads `OPENAI_API_KEY` and `OPENAI_BASE_URL`. It retries time-outs, rate
    limits and server errors by itself. If a server quotes your key, that is shown as `[key]`.
    For a local server that asks for no key, such as llama.cpp's, set `OPENAI_API_KEY` to any text.

    Stored runs know it by its `identity`: the model, its settings and a digest of the server's
    address. If the same model has moved to another address, set that attribute to the stored one.

    Args:
        model: its name on the server.
        request: more keywords for each call, such as `temperature`.

    Raises:
        UnusableAgentError: from a call that brings no answer of the model's. That includes an error
            inside a reply with status 200, and an answer that a content filter withheld.
    """

    def __init__(self, model: str, **request: Any) -> None:
        if not isinstance(model, str) or not model:
            raise ValueError("name the model, as in llm=gpt-4o-mini")
        if request.get("stream"):
            raise ValueError("a move is read from a whole answer: leave out stream")
        self.model, self._request = model, request
        self._openai = require("openai", "llm")
        try:
            self._client = self._openai.OpenAI()
        except self._openai.OpenAIError:
            raise ValueError(
                f"llm={model} needs OPENAI_API_KEY (any text will do for a server that asks for "
                "none), and OPENAI_BASE_URL unless the server is OpenAI's"
            ) from None
        settings = ", ".join(
            f"{name}={json.dumps(value, sort_keys=True, default=str)}"
            for name, value in sorted(_public(request).items())
            if name not in _TRANSPORT
        )
        url = self._client.base_url  # even its path may hold a secret
        server = hashlib.sha256(ascii((url.host, url.port, url.path)).encode()).hexdigest()[:8]
        self.identity = f"{model}{f'({settings})' if settings else ''} on server {server}"

    def __call__(self, prompt: str) -> Answer:
        messages = [{"role": "user", "content": prompt}]
        try:
            reply = self._client.chat.completions.with_raw_response.create(
                model=self.model, messages=messages, **self._request
            )
            return self._answer(_decoded(reply.text))
        except self._openai.APIStatusError as error:
            said = _complaint(_decoded(error.response.text))
            cause = f"the server replied with status {error.status_code}: {said}"
        except self._openai.APIConnectionError as error:
            cause = f"the server did not reply: {error} {error.__cause__ or ''}"
        except _NoAnswerError as error:
            cause = str(error)
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
        # The original error may quote the key, so it is not chained to this one.
        raise UnusableAgentError(" ".join(self._without_secrets(cause).split())[:_MOST_QUOTED])

    def _answer(self, body: Any) -> Answer:
        match body:
            case {"choices": [dict(choice), *_]}:
                message = choice["message"] if isinstance(choice.get("message"), dict) else {}
            case _:
                raise _NoAnswerError(f"the server's reply holds no answer: {_complaint(body)}")
        if error := body.get("error") or choice.get("error"):
            raise _NoAnswerError(f"the server replied with an error: {_complaint(error)}")
        ending = str(choice.get("finish_reason") or "").lower()
        if _STOPPED_BY_SERVER.search(ending):
            raise _NoAnswerError(f"the server stopped the answer, with finish_reason {ending}")
        text, thought, refusal = _parts(message)
        if not (text or thought or refusal or (message and ending)):
            raise _NoAnswerError(f"the server's reply holds no answer: {_complaint(body)}")
        answer = Answer(self._without_secrets(text or refusal))
        if isinstance(body.get("model"), str):
            answer.model = self._without_secrets(body["model"])
        usage = body["usage"] if isinstance(body.get("usage"), dict) else {}
        for name in ("prompt_tokens", "completion_tokens"):
            setattr(answer, name, usage[name] if isinstance(usage.get(name), int) else None)
        if _AT_THE_LIMIT.search(ending):
            what = "the answer was cut off" if text.strip() else "all the tokens went on thinking"
            answer.unfinished = f"{what}: the token limit was reached"
        elif refusal:
            answer.unfinished = "that is a refusal"
        elif thought and not text.strip():
            answer.unfinished = "all the tokens went on thinking, perhaps up to the token limit"
        return answer

    def _without_secrets(self, text: str) -> str:
        for secret in " ".join([self._client.api_key or "", *_secrets(self._request)]).split():
            if len(secret) >= _SHORTEST_SECRET:
                text = text.replace(secret, "[key]")
        return text

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy reads the key from its own environment."""
        make = functools.partial(ChatModel, self.model, **self._request)
        return make, (), {"identity": self.identity}


def _decoded(body: str) -> Any:
    """A proxy's page, or any other text that is not JSON, stays text."""
    with contextlib.suppress(ValueError):
        return json.loads(body)
    return body


def _parts(message: dict[str, Any]) -> tuple[str, bool, str]:
    """A message's text, whether it has thinking beside that, and its refusal."""
    text, refusal = "", message.get("refusal") or ""
    thought = any(map(message.get, ("reasoning", "reasoning_content", "reasoning_details")))
    content = message.get("content")
    for part in content if isinstance(content, list) else [content]:
        match part:
            case str(words) | {"type": "text" | "output_text", "text": str(words)}:
                text += words
            case {"type": "refusal", "refusal": str(words)}:
                refusal += words
            case {"type": "thinking" | "redacted_thinking" | "reasoning"}:
                thought = True
            case _ if part is not None:
                raise _NoAnswerError(f"the server's answer is not text: {_complaint(part)}")
    return text, thought, refusal


def _complaint(body: Any) -> str:
    """The server's own words, from wherever it puts them, or else all that it sent."""
    match body:
        case [dict(only)]:
            return _complaint(only)
        case {"error": str(kind), "message": str(words)}:
            return f"{kind}: {words}"
        case {"message": str(words), "metadata": {"raw": str(providers)}}:  # from a gateway
            return f"{words}: {_complaint(_decoded(providers))}"
        case {"error": inner} if inner:
            return _complaint(inner)
        case {"message": str(words)} | {"detail": str(words)} | str(words):
            return words.strip() or "(nothing)"
    return json.dumps(body, ensure_ascii=False)


def _public(settings: Any) -> Any:
    if not isinstance(settings, Mapping):
        return settings
    named = {str(name): value for name, value in settings.items()}
    return {name: _public(v) for name, v in named.items() if not _SECRET_NAME.search(name)}


def _secrets(settings: Mapping[str, Any]) -> list[str]:
    found = []
    for name, value in settings.items():
        if isinstance(value, Mapping):
            found += _secrets(value)
        elif _SECRET_NAME.search(str(name)):
            found.append(str(value))
    return found
