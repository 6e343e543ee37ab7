"""Finds the move at the end of a free-form answer."""

import re
from collections.abc import Sequence

from paynme_env import cards
from paynme_env._kit.rulebook import Rules, words_of

_MOST_READ = 2000  # characters, from the end
_FILLERS = {"the", "a", "my", "from", "on", "onto", "to", "card", "pile"}
_LONGEST_MOVE = 16  # words
_END_OF_PHRASE = re.compile(r"[.!?;\n]")
_WORD = re.compile(r"[^\W_]+[♠♥♦♣♤♡♢♧]?|🃏")


def last_move(rules: Rules, answer: str) -> int | None:
    """The last action that the answer names, legal or not. None if that is no real action."""
    actions, found = words_of(rules).actions, None
    openers = {verb.split()[0] for verb in actions.verbs}
    for phrase in _END_OF_PHRASE.split(answer[-_MOST_READ:]):
        words, start = _words(phrase, actions.verbs), 0
        while start < len(words):
            if words[start] not in openers:
                start += 1
                continue
            ends = range(min(len(words), start + _LONGEST_MOVE), start, -1)
            tried = ((actions.find(" ".join(words[start:end])), end) for end in ends)
            action, end = next(((a, end) for a, end in tried if a is not None), (None, start + 1))
            if action is not None or any(map(_is_card, words[end : end + 2])):
                found = action  # a garbled last move must not fall back on an earlier thought
            start = end
    return found


def _words(phrase: str, verbs: Sequence[str]) -> list[str]:
    """In lower case. "as" is the ace of spades only in capitals, or where no prose follows it."""
    for verb in verbs:
        first_two = verb.split()[:2]
        phrase = re.sub(rf"(?i)\b{''.join(first_two)}\b", " ".join(first_two), phrase)
    words = [word for word in _WORD.findall(phrase) if word.lower() not in _FILLERS]
    endings = {verb.split()[-1] for verb in verbs}
    return [
        "because"
        if word == "as" and not (_is_card(after) or after in {"", *endings})
        else word.lower()
        for word, after in zip(words, [*words[1:], ""], strict=False)
    ]


def _is_card(word: str) -> bool:
    try:
        return bool(cards.parse(word))
    except ValueError:
        return False
