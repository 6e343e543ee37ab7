"""Finds the move that a free-form answer concludes with.

A move that is not read costs one more question, and a move that is misread spoils a rating. So a
sentence counts only if the words around its move are known to state a choice.

The patterns work on plain text: lower case, without markup, and with cards as `KD` and `10H`.
"""

import functools
import re
from typing import NamedTuple

from paynme_env import cards
from paynme_env._rulebook import Actions
from paynme_env.rules import Rules, words_of

_MOST_READ = 8000  # characters, from the end

# Markup:

_THOUGHT = r"(?:think|thinking|thought|reasoning|analysis|scratchpad)"
_THOUGHT_BEGINS = re.compile(rf"[<\[]{_THOUGHT}[>\]]|<\|channel\|>analysis", re.I)
_THOUGHT_ENDS = re.compile(rf"[<\[]/{_THOUGHT}[>\]]|<\|channel\|>final<\|message\|>", re.I)
_MARKUP = {
    "\u2019": "'",
    r"~~.*?~~|[\ufe0e\ufe0f\u200b\ufeff]|```\w*$": "",
    r"\\boxed|<(?:answer|move|action)>": "\nfinal answer: ",
    r'"(?:final.)?(?:move|action|answer)" ?:': "\nmove: ",  # JSON
    r'",\s*"cards?" ?:': " ",
    r'", ?(?="\w+" ?:)': "\n",
    r"\\(spade|heart|diamond|club)suit": r" \1s ",
    r"</?\w+>|<\|\w+\|>|\\[a-z]+|[*_`\"“”\u2018\[\]{}<>#$\\]|(?<!\w)'|'(?!\w)": " ",
    r"[^\S\n]+": " ",
}

# Cards:

_RANK_WORDS = "ace two three four five six seven eight nine ten jack queen king"
_RANKS = dict(zip(_RANK_WORDS.split(), cards.RANKS, strict=True)) | {"t": "10", "deuce": "2"}
_SUITS = dict(zip("♠♥♦♣♤♡♢♧shdc", cards.SUITS * 3, strict=True))
_RANK = rf"(?:{'|'.join(_RANKS)}|10|[2-9ajqk])"
_SYMBOL = "[♠♥♦♣♤♡♢♧]"
_AND = r"(?: ?[,&+–-] ?(?:and )?| and | )"
_SPELT_CARDS = re.compile(
    rf"\b(?P<ranks>(?:{_RANK}{_AND}){{0,12}}{_RANK}) of (?P<suit>spade|heart|diamond|club)s?\b"
    rf"|\b(?P<rank>{_RANK})(?P<sign> ?{_SYMBOL}|[shdc]\b| (?:spade|heart|diamond|club)s\b)"
    rf"|(?P<sign_first>{_SYMBOL})(?P<rank_last>{_RANK})\b"
    r"|\b(?:joker|jk)\b|🃏"
)
# "as" is the ace of spades in capitals, or where no prose follows it. Prose gets another word.
_AS_IN_PROSE = re.compile(r"\b[Aa]s(?= (?!(?:10|[2-9ajqktAJQKT])[shdc]\b|(?:on|run|set)\b)\w)")
_CARD = r"\b(?:(?:10|[2-9AJQK])[SHDC]|JK)\b"
_CARDS = rf"(?>{_CARD}(?:{_AND}(?:the )?{_CARD}| ?\( ?{_CARD} ?\))*)"
_ANY_CARD = re.compile(rf"{_CARD}|\b(?!a\b){_RANK}\b")  # even one with no suit

# Moves. A pattern's groups hold the cards that the move names.

_THE = r"(?: ?:)?(?: (?:the|a|my|one|top|new|card|from|of|off|loose|lone))*"
_DRAW = rf"(?:draw(?:ing)?|tak(?:e|ing)|pick(?:ing)?(?: up)?){_THE}"
_PILE = r"(?:discard(?:s|ed)?(?: pile| card)?|pile|up.?card|face.?up(?: card)?)"
_SHED = r"(?:discard(?:ing)?|throw(?:ing)?(?: away| out)?|drop(?:ping)?|toss|get(?:ting)? rid of)"
_DISCARD = rf"{_SHED}{_THE} ?({_CARDS})"
_SAY = r"(?:(?:say|call|declare|declaring|play|go) )?"
_LAY_OFF = (
    rf"(?:lay(?:ing)?(?:.?off)?|add(?:ing)?){_THE} ({_CARDS})(?: off)?(?: (?:on|onto|to))?"
    rf"(?: (?:the|a|my|their|existing|opponent's|(?:spade|heart|diamond|club)s?|{_CARDS}))* \(?"
)
_OF_CARDS = rf"\)?(?: of \w+| {_CARDS})?"


def _declaring(word: str) -> str:
    word = rf"{_SAY}(?:{word}|declare|go(?:ing)? out)"
    return (
        rf"{_DISCARD} ?[,;]?(?: (?:and|then|to|i))* {word}"
        rf"|{word} ?[,;:!(–—-]?(?: (?:and|then|by|with|while|i))* ?"
        rf"(?:{_DISCARD}|(?:the )?({_CARDS}))(?! ?\)? since (?:\w+ ){{0,2}}deadwood)\)?"
        rf"|{word}"
    )


_SPELLINGS = {
    "draw stock": rf"{_DRAW}[ -]?(?:stock|deck|draw pile|face.?down)(?: ?pile| card)?",
    "draw discard": (
        rf"{_DRAW}(?: {_CARD}{_THE})?[ -]?{_PILE}(?: {_CARD})?(?: from(?: the)? {_PILE})?"
        rf"|(?:tak(?:e|ing)|pick(?:ing)? up)(?: the)? {_CARD}(?! from)"
    ),
    "discard": rf"{_DISCARD}(?: from my hand)?",
    "pay me": _declaring(r"(?<!\bin )(?<!\bof )pay[ -]?me"),
    "knock": _declaring(r"knock(?:ing)?|(?<!\bin )(?<!\bof )gin(?! rummy)"),
    "pass": rf"pass(?:ing)?(?: on(?: the)? (?:{_CARD}|{_PILE}))?",
    "rummy": rf"{_SAY}(?<!\bin )(?<!\bof )rummy",
    "meld": rf"(?:meld(?:ing)?|(?:lay|put)(?:ing)? down|play){_THE}(?: run| set)?{_THE} ({_CARDS})",
    "lay off run": rf"{_LAY_OFF}(?:run|sequence){_OF_CARDS}",
    "lay off set": rf"{_LAY_OFF}(?:set|group){_OF_CARDS}",
}

# The words around a move:

_NOUN = r"(?:answer|move|action|decision|choice)"
_MARK = re.compile(
    rf"(?P<final>(?:^\W*|\b(?:my|the|so) |, )final(?: {_NOUN}(?: is)? ?:?| ?:))"
    rf"|^\W*(?:(?:so|my|the|best|chosen),? )*{_NOUN} ?:"
)
_CLAUSE_ENDS = re.compile(r"[,;—–]| - |\b(?:so|therefore|thus|hence)\b")
_CHOICE_BEGINS = re.compile(r"\b(?:i|we)\b|\bkeep\b.*\band\b")
_CHOOSING = re.compile(
    r"(?! ?to\b)(?:\W|\d|\b(?:ll|d|m|s|am|will|would|shall|should|must|let|me|us|it|that|here|now"
    r"|just|simply|going|go|with|for|to|want|choose|chose|pick|select|decided?|opt|play|make|have"
    r"|recommend|think|ok|okay|the|my|best|safest|optimal|right|correct|final|is|be|clearly"
    rf"|definitely|option|legal|conclusion|recommendation|verdict|{_NOUN})\b)*"
)
_SUPPOSING = re.compile(
    r"\b(?:if|unless|suppose|otherwise|alternative(?:ly)?|either|maybe|perhaps|normally|usually"
    r"|then|next|later|afterwards?|after that|(?:last|previous) turn)\b"
)
_AGAINST = re.compile(
    r"n't|[❌✗]|\b(?:not|no|never|cannot|avoid|bad|worse|worst|wrong|risky|mistake|reject\w*|doubt"
    r"|illegal|could|might|whether|before|other|another|options|possible|consider\w*|opponent)\b"
)
_REASON = re.compile(r"\b(?:because|since|to|so|which|hoping|keeping|leaving)\b")
_FOLLOWS_A_CHOICE = re.compile(
    r" ?(?:now|here|instead|first|this turn|it is|please)? ?(?:[^\w ,]|$|, ?$"
    rf"|(?:, )?{_REASON.pattern}|, (?:not|though|\w+ing|(?:my|the) (?:highest|worst|only))\b"
    r"|(?:, )?(?:and (?:keep|hope|end)|rather than|instead of|for|with)\b"
    r"|(?:is|seems|looks)(?: clearly| the| my)* (?:best|safest|optimal|right|move|choice)\b)"
)
_SECOND_THOUGHTS = re.compile(
    r"\b(?:wait(?! for| to)|correction|oops|hmm+|second thoughts?|scratch that|my mind"
    r"|reconsider|hold on(?! to))\b|(?:^\W*|, |\bi )actually\b"
    r"|\b(?:this|that)(?:'s| is| would be) (?:bad|wrong|illegal|not legal|a mistake)\b"
    r"|(?:^|[,;—–-] ?)(?:but )?no ?(?:[,.!:;—–-]|$)"
)
_TAKES_IT_BACK = re.compile(
    rf"\?|^\W*or\b|\b(?:but|however|if|unless|mistake|blunder)\b|{_SECOND_THOUGHTS.pattern}"
)
_REJECTS_NEXT = re.compile(r"(?:\bnot|n't|\bthan|\binstead of)(?: to)? $")
_COURTESY = re.compile(r"\W*(?:good luck|your (?:turn|move)|thanks|thank you|done)?\W*")


class _Mention(NamedTuple):
    start: int
    end: int
    verb: str
    action: int | None  # None if its cards make no action
    is_open: bool  # whether one more card would make it another move


def last_move(rules: Rules, answer: str) -> int | None:
    """The action, legal or not, that the answer marks as final or states in its last sentence.

    None if there is none, or if there is any doubt about it.
    """
    actions = words_of(rules).actions
    sentences = _sentences(answer)
    marks = {place: mark for place, text in enumerate(sentences) if (mark := _MARK.search(text))}
    for place, mark in marks.items():
        sentences[place] = sentences[place][mark.end() :]
    stated = [_stated(actions, text) for text in sentences]

    if any(_mentions(actions, sentences[place]) for place in marks):
        last = max(marks)
        if any(map(_SECOND_THOUGHTS.search, sentences[last + 1 :])):
            return None
        chosen, rivals = stated[last], stated[last + 1 :]
        if not marks[last]["final"]:
            rivals += [stated[place] for place in marks]
    elif stated and (chosen := stated[-1]):
        # A list of moves, or a plan for the whole turn, does not end with the move to play now.
        rivals = stated[-2:] + [move for move in stated if move and move.verb != chosen.verb]
    else:
        return None
    if chosen is None or any(move and move.action != chosen.action for move in rivals):
        return None
    return chosen.action


def _sentences(answer: str) -> list[str]:
    """Those outside any thinking, as plain text."""
    text = _THOUGHT_ENDS.split(answer)[-1].rstrip()
    if _THOUGHT_BEGINS.search(text):
        return []
    is_cut, text = len(text) > _MOST_READ, text[-_MOST_READ:]
    for pattern, plain in _MARKUP.items():
        text = re.sub(pattern, plain, text, flags=re.I | re.M)
    text = _SPELT_CARDS.sub(_card_names, _AS_IN_PROSE.sub("since", text).lower())
    text = re.sub(r"\s+", lambda gap: "\n" if "\n" in gap[0] else " ", text)
    text = re.sub(r"(?m)^ ?(?:[-•+]|\d+[.)]) ", "", text)  # the bullets of a list
    # A label goes with the line after it, and a line of cards with the line before it.
    text = re.sub(rf"(?<=:)\n(?!move:|final answer:)|\n(?={_CARDS}\W*$)", " ", text, flags=re.M)
    found = re.split(r"(?<=[.?])\s|(?<=!)\s(?!discard)|\n", text)[is_cut:]
    return [sentence for sentence in found if not _COURTESY.fullmatch(sentence)]


def _card_names(spelt: re.Match[str]) -> str:
    ranks = spelt["ranks"] or spelt["rank"] or spelt["rank_last"]
    if ranks is None:
        return cards.NAMES[cards.JOKER]
    suit = _SUITS[(spelt["suit"] or spelt["sign"] or spelt["sign_first"]).strip()[0]]
    named = re.findall(rf"\b{_RANK}\b", ranks)
    return f" {' '.join(_RANKS.get(rank, rank.upper()) + suit for rank in named)} "


@functools.cache
def _patterns(actions: Actions) -> dict[str, re.Pattern[str]]:
    """By verb. One that has no other spellings is read as its game writes it."""
    written = {
        form.verb: re.escape(form.written).replace(r"\ \{\}", f"(?: ({_CARDS}))?")
        for form in reversed(actions.forms)
    }
    return {
        verb: re.compile(rf"\b(?:{_SPELLINGS.get(verb, plain)})(?!\w)")
        for verb, plain in written.items()
    }


def _mentions(actions: Actions, sentence: str) -> list[_Mention]:
    """In order. Of two that overlap, the earlier one counts, or else the longer."""
    found = []
    for verb, pattern in _patterns(actions).items():
        for match in pattern.finditer(sentence):
            named = set(re.findall(_CARD, " ".join(filter(None, match.groups()))))
            action = actions.find(" ".join([verb, *named]))
            is_open = pattern.groups > 0 and len(named) != 1
            found.append(_Mention(*match.span(), verb, action, is_open))
    kept: list[_Mention] = []
    for mention in sorted(found, key=lambda mention: (mention.start, -mention.end)):
        if not kept or mention.start >= kept[-1].end:
            kept.append(mention)
    return kept


def _stated(actions: Actions, sentence: str) -> _Mention | None:
    """The one move that a sentence puts forward as the choice."""
    moves = [
        mention
        for mention in _mentions(actions, sentence)
        if not _REJECTS_NEXT.search(sentence, max(0, mention.start - 20), mention.start)
    ]
    if len({move.action for move in moves}) != 1:
        return None
    move = moves[-1]
    before, after = sentence[: move.start], sentence[move.end :]
    clause = _CLAUSE_ENDS.split(before)[-1]
    remark = _REASON.split(after)[0]
    is_chosen = (
        _CHOOSING.fullmatch(_CHOICE_BEGINS.split(clause)[-1])
        and _FOLLOWS_A_CHOICE.match(after)
        and not (_SUPPOSING.search(before) or _AGAINST.search(clause))
        and not (_TAKES_IT_BACK.search(after) or _is_against(remark))
    )
    more_cards = _ANY_CARD.search(remark) or re.match(f" to {_CARD}", after)
    return move if is_chosen and not (move.is_open and more_cards) else None


def _is_against(remark: str) -> bool:
    """Whether the words after a move speak against it, and not against another, as "not 9S"."""
    remark = re.sub(rf"\bnot (?:the )?(?:{_CARD}|draw|discard)", "", remark)
    return bool(_AGAINST.search(remark) or re.search(r"\bwould\b", remark))
