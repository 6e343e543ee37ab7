"""Answers as language models write them. The answers and their moves are model-labelled."""

import random

import pytest

from paynme_agents.text._reading import last_move
from paynme_env import GAMES, GinRules, PayMeRules, RummyRules

ANY_GAME = {
    "discard KD": [
        "discard KD",
        "  DISCARD kd.\n",
        "Discard K♦️",
        "discard ♦K",
        "discard_KD",
        "Discard: KD",
        "Move: discard KD",
        "**Move:** `discard KD`",
        "### Final Answer\n\n**discard KD**",
        "Here is my move:\n\n```text\ndiscard KD\n```",
        "Final answer: discard\nKD",
        "Move: discard K of diamonds",
        "Move: discard KD (King of Diamonds)",
        "<answer>discard KD</answer>",
        r"The final answer is $\boxed{\text{discard } K\diamondsuit}$",
        '{"reason": "I could discard 9S", "move": "discard KD"}',
        '{"move": "discard KD", "reason": "to discard 9S breaks a pair"}',
        '```json\n{\n  "action": "discard",\n  "card": "KD"\n}\n```',
        "I\u2019ll throw away the king of diamonds.",
        "Let's get rid of the KD!",
        "The best move is to discard KD.",
        "Discarding KD is the best move.",
        "I'll keep my nines and discard KD.",
        "Since the king is not in a meld, I will discard KD.",
        "I discard KD because 9S could make a set.",
        "I discard KD as 9S is half of a pair.",
        "discard KD (highest deadwood)",
        "discard KD, not 9S",
        "Discard KD\n\nGood luck!",
        "To discard 9S would be a mistake. Discarding KD.",
        "I could discard 9S, but that breaks my pair. So I discard the King of Diamonds.",
        "Rather than discard 9S, I discard KD.",
        "I won't discard 9S; I'll discard KD.",
        "I should not discard 9S.\nMove: discard KD",
        "Move: discard KD\nIf I discard 9S, I lose the pair.",
        "Options:\n1. discard 9S\n2. discard 7H\n\nMove: discard KD",
        "Move: discard 9S\nHmm, that breaks the pair.\nFinal answer: discard KD",
        "<think>Move: discard 9S</think>discard KD",
        "Move: discard 9S, say.\n</think>\n\ndiscard KD",
        "[THINK]discard 9S[/THINK]discard KD",
        "<|channel|>analysis<|message|>discard 9S<|channel|>final<|message|>discard KD",
        "Some thought. " * 2000 + "Move: discard KD",
    ],
    "discard 10H": ["discard TH", "discard 10 ♥", "Discard the ten of hearts."],
    "discard AS": ["discard as", "discard AS as it is loose", "I drop the Ace of Spades"],
    "draw stock": [
        "Draw from the stock pile.",
        "I'll take the top card of the deck.",
        "DrawStock",
        "Move: draw stock\n\nThe face-up QD doesn't actually help me.",
        "**Move: draw stock**. That is better here than draw discard.",
        "Move: draw stock\nThen I will discard KD.",
        "I'll draw from the stock instead of taking the discard.",
        "QD is no use, so I draw a card from the draw pile, hoping for a nine.",
    ],
    "draw discard": [
        "I'll draw from the discard pile!",
        "draw discard 7H",
        "Move: draw discard (9D)",
        "Take the 9D from the pile.",
        "I pick up the nine of diamonds to complete my set.",
        "I take the face-up card.",
    ],
    None: [
        "",
        "I resign",
        "KD",
        "Move: ...",
        "discard 11H",
        "discard the king",
        "discard KD 9S",
        "discard KD or 9S",
        "discard KD, or maybe 9S",
        "Move: discard KD or discard 9S",
        "Do not discard 9S.",
        "I don't think I should discard 9S.",
        "Never discard 9S",
        "Tempting: discard 9S",
        "I do not want, at this point, to discard 9S.",
        "Discard 9S, and I lose my pair.",
        "Move: discard 9S\nThis is bad, so the king goes.",
        "I can't discard 9S",
        "I refuse to discard 9S.",
        "It would be foolish to discard 9S.",
        "Anything but discard 9S.",
        "Moves to avoid:\n- discard 9S",
        "Bad move: discard 9S",
        "Move: do not discard 9S",
        "Opponent's move: discard 9S",
        "discard 9S - bad",
        "discard 9S ❌",
        "~~discard 9S~~",
        "Discarding 9S breaks my pair.",
        "Discarding 9S is not best.",
        "Discarding 9S, I would lose my pair.",
        "Should I discard 9S?",
        "I could discard 9S.",
        "If he takes it, I discard 9S.",
        "I would discard 9S, but it is half of a pair.",
        "I discard 9S, no, the king.",
        "I discard 9S. No, the king is better.",
        "The king should go. Alternatively, discard 9S.",
        "Move: discard 9S\nWait, that breaks the pair.",
        "Move: discard 9S\nThat breaks the pair. I discard KD.",
        "Move: discard 9S\nFinal answer: the king",
        "Move: discard 9S\nMove: discard KD",
        "discard 9S\ndiscard 7H\ndiscard KD",
        "- discard KD: keeps the pair\n- discard 9S: breaks the pair",
        "I draw from the stock and discard KD.",
        "I could discard KS, but no: discard 11H 7H",
        "I take the 9D from the stock.",
        "<think>Move: discard 9S",
        "<think>Move: discard 9S</think>",
        "Do not" + " " * 9000 + "discard 9S",
    ],
}
PAY_ME = {
    "pay me": ["Pay me!", "pay me as my hand is complete", "I declare pay me."],
    "pay me AS": ["pay me as"],
    "pay me KD": [
        "PAYME kd",
        "Pay me, discarding the king of diamonds.",
        "Pay me! Discard KD.",
        "I discard KD and say “Pay me”.",
        "I'll discard KD and go out.",
        "Move: pay me (KD)",
        "Move: pay me\nKD",
    ],
    "discard JK": ["Discard the joker", "discard 🃏"],
    "discard KD": ["In Pay Me, high cards cost most, so I discard KD."],
    None: ["Discard KD. Pay me!", "I cannot say pay me.", "pay me, and KD goes", "pay me 11H"],
}
GIN = {
    "knock 7H": [
        "I knock and discard 7H",
        "Discard 7H and knock.",
        "I'll knock by discarding the seven of hearts.",
        "Knock with 7H",
        "Move: discard 7H, then knock",
        "I discard 7H and go gin!",
    ],
    "discard 7H": ["I can't knock yet, so I discard 7H.", "I discard 7H rather than knock."],
    "pass": ["Pass.", "I'll pass on the upcard."],
    None: [
        "I knock.",
        "Move: discard 7H - gin!",
        "I knock. I discard 7H.",
        "Move: discard 7H\nI knock!",
        "I discard 7H so that I can knock.",
        "I knock with 2C as my only deadwood.",
        "I should not pass.",
    ],
}
RUMMY = {
    "meld 7H 8H 9H 10H": [
        "meld 7H, 8H, 9H, and 10H",
        "meld 10h 9h 8h 7h",
        "I'll meld the run 7♥-8♥-9♥-10♥.",
        "Lay down the 7, 8, 9 and 10 of hearts.",
        "Move: meld [7H, 8H, 9H, 10H]",
        "meld 7♥8♥9♥10♥",
    ],
    "meld AS 2S 3S": ["meld as 2s 3s", "Meld the ace, two and three of spades"],
    "lay off 7H run": ["Lay off 7H on the run.", "layoff 7H (run)", "Add 7H to the 4H 5H 6H run."],
    "lay off 7H set": ["I lay off the seven of hearts on the set of sevens."],
    "meld AS AH AD": ["Move: meld As Ah Ad"],
    "rummy": ["Rummy!", "I go rummy."],
    "discard KD": ["I discard KD since it fits no meld."],
    None: [
        "I could discard KS. meld 7H 8H 9D",
        "meld 7H 8H 9H with 10H",
        "meld 7H, 8H, 9H, 10",
        "lay off 7H",
        "meld 7H 8H 9H to 10H",
        "I meld 7H 8H 9H and discard KD.",
        "I meld 7H 8H 9H. Then I discard KD.",
        "I meld 7H 8H 9H. That leaves few cards. I discard KD.",
        "It is a good game of rummy.",
    ],
}
TABLES = {
    PayMeRules(): (ANY_GAME, PAY_ME),
    GinRules(): (ANY_GAME, GIN),
    RummyRules(): (ANY_GAME, RUMMY),
}


def read(rules, answer):
    action = last_move(rules, answer)
    return None if action is None else rules.action_name(action)


@pytest.mark.parametrize("rules", TABLES, ids=lambda rules: rules.game)
def test_only_the_conclusion_is_read(rules):
    misread = [
        (answer[-80:], found)
        for table in TABLES[rules]
        for move, answers in table.items()
        for answer in answers
        if (found := read(rules, answer)) != move
    ]
    assert misread == []


@pytest.mark.parametrize("kind", GAMES.values())
def test_every_move_is_read_as_the_prompt_lists_it_and_none_when_it_is_rejected(kind):
    rules = kind()
    for name in rules.action_names:
        for answer in (name, name.lower(), f"Not draw stock, I think.\nMove: {name}"):
            assert read(rules, answer) == name
        assert read(rules, f"I will not {name}.") is None


@pytest.mark.parametrize("rules", TABLES, ids=lambda rules: rules.game)
def test_any_text_gives_a_move_or_none(rules):
    words = [*"7,-:(♥\n\ud83d\u017f\u212a", "discard", "meld", "knock", "the", "7H", "as", "of"]
    chance = random.Random(0)
    noise = [" ".join(chance.choices(words, k=8)) for _ in range(300)]
    for answer in (*noise, *(f"lay off 7H {f'{word} ' * 200}x" for word in words)):
        assert read(rules, answer) in (None, *rules.action_names)
