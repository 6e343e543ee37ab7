"""Every sentence that the coach says, against the naive solver and the naive referees."""

import ast
import copy
import functools
import inspect
import random
import re
from collections import Counter

import pytest

from naive import solver as naive
from naive.gin import Gin
from naive.pay_me import PayMe
from naive.referee import NAMES
from naive.rummy import Rummy
from paynme_agents.coach import Reasons, _melding
from paynme_agents.playouts import Decision
from paynme_env import Game, GinRules, PayMeRules, RummyRules
from support.hands import hard_hand, house_rules, patch_of_cards, real
from support.positions import greedy_move

REFEREES = {"pay-me": PayMe, "rummy": Rummy, "gin": Gin}
CLAIMS = {}


def claim(pattern):
    """The function takes the `Facts` of a move and the pattern's groups, and says if it is true."""
    return lambda check: CLAIMS.setdefault(pattern, check)


def ids(text):
    return sorted(NAMES.index(word) for word in text.split() if word in NAMES)


@functools.lru_cache(maxsize=256)
def groups_in(hand, round, table=()):
    """Every meld in a hand, and every group that it could lay off."""
    return naive.melds_in(hand, round).union(*(naive.lay_offs_on(m, hand, round) for m in table))


@functools.lru_cache(maxsize=256)
def solver_of(hand, round, table):
    return naive.solver(hand, round, table)


def played(referee, move):
    game = referee.game.copy()
    game.step(move)
    after = copy.deepcopy(referee, {id(referee.game): game})
    after.play(move)
    return after


class Facts:
    """Of one move in the referee's position."""

    def __init__(self, referee, move):
        self.referee, self.move, self.game = referee, move, referee.game
        self.round, self.table = getattr(referee, "round", naive.RUMMY), self.game.snapshot().table
        self.hand, self.named = tuple(sorted(referee.hand)), ids(move)
        self.kept, self.next = naive.without(self.hand, self.named), referee.after(referee.player)
        self.next_holds = sorted(referee.known[self.next])
        self.game_after = self.game.copy()
        self.game_after.step(move)

    def after(self):
        return played(self.referee, self.move)

    def ways_out(self, referee):
        said = [move for move in referee.legal() if move.startswith(("pay me", "knock", "rummy"))]
        return said + [move for move in referee.legal() if ids(move) == sorted(referee.hand)]

    def can_go_out(self, referee):
        """In this turn, after any melds and lay-offs."""
        lays = [move for move in referee.legal() if move.startswith(("meld", "lay off"))]
        return bool(self.ways_out(referee)) or any(
            self.can_go_out(played(referee, move)) for move in lays
        )

    def live(self):
        referee = self.referee
        unseen = Counter(referee.stock)
        for seat in set(range(referee.players)) - {referee.player}:
            unseen += Counter(referee.hands[seat]) - Counter(referee.known[seat])
        if getattr(referee, "turned_over", False):
            return referee.stock
        if hasattr(referee, "may_be_in_stock") and referee.may_be_in_stock[referee.player]:
            unseen &= Counter(referee.may_be_in_stock[referee.player])
        return list(unseen.elements())

    def fits(self, card):
        groups = groups_in(tuple(sorted((*self.hand, card))), self.round, self.table)
        return any(card in g and naive.holds(sorted((*self.kept, card)), g) for g in groups)

    def deadwood(self, held, drawn=()):
        return solver_of((*self.hand, *drawn), self.round, self.table)(held)

    def next_could_use(self, held, table=()):
        groups = groups_in(tuple(sorted((*held, *self.named))), self.round, table)
        return any(self.named[0] in group for group in groups)

    def partners(self):
        """The next player's plain cards that some third card would join to the discard."""
        return [
            other
            for other in self.next_holds
            if not self.round.is_wild(other)
            and any(
                naive.melds_in((*self.named, other, third), self.round)
                for third in set(self.referee.deck())
            )
        ]


@claim(r"(Takes|Leaves|The stock's order is known: it gives) (\w+), which (.*)")
def one_card(facts, verb, name, worth):
    card = (facts.referee.stock if "stock" in verb else facts.referee.pile)[0]
    plain = "fits a meld" if facts.fits(card) else "fits no meld yet"
    return (name, worth) == (NAMES[card], "is wild" if facts.round.is_wild(card) else plain)


@claim(r"(?:No live card|(\d+) of the (\d+) live cards?) would fit a meld(?:: (.*))?")
def live_cards(facts, count, total, which):
    fitting = [card for card in facts.live() if facts.fits(card)]
    if count is None:
        return not fitting
    plain = [card for card in fitting if not facts.round.is_wild(card)]
    plain_said, wild_said = re.fullmatch(r"(.*?)(?:(\d+) wild cards?)?", which or "").groups()
    if which and (ids(plain_said), int(wild_said or 0) + len(plain)) != (
        sorted(set(plain)),
        len(fitting),
    ):
        return False
    return (int(count), int(total)) == (len(fitting), len(facts.live()))


@claim(r"A draw and a discard would leave deadwood (.*) on average")
def outlook(facts, mean):
    least = [
        min(facts.deadwood(naive.without(held, [out]), [card]) for out in held)
        for card in facts.live()
        for held in [(*facts.kept, card)]
    ]
    return mean == f"{sum(least) / len(least):.1f}"


@claim(r"The stock is empty, so the pile becomes the new one")
def empty_stock(facts):
    return not facts.referee.stock and len(facts.after().stock) == len(facts.referee.pile) - 1


@claim(r"(?:Lets you|You can then) go out")
def lets_out(facts):
    return facts.can_go_out(facts.after())


@claim(r"Your deadwood is (\d+) now, and can be (\d+) after the discard")
def after_taking(facts, now, least):
    after, top = facts.after(), facts.referee.pile[:1]
    left = [naive.without(after.hand, ids(m)) for m in after.legal() if m.startswith("discard")]
    expected = facts.deadwood(facts.hand), min(facts.deadwood(held, top) for held in left)
    return (int(now), int(least)) == expected and not facts.can_go_out(after)


@claim(r"Goes out with (?:no deadwood|deadwood (\d+))")
def goes_out(facts, left):
    expected = 0 if facts.move == "rummy" else facts.deadwood(facts.kept)
    return facts.move in facts.ways_out(facts.referee) and int(left or 0) == expected


@claim(r"Puts (\d+) points? on the table, and your turn goes on")
def lays(facts, points):
    facts.table = facts.game_after.snapshot().table  # for the deadwood, which is said next
    return int(points) == sum(map(facts.round.cost, facts.named)) and facts.after().drawn


@claim(r"Leaves (?:no deadwood|deadwood (\d+): (.*))")
def leaves(facts, cost, loose):
    loose = ids(loose or "")
    costs = {int(cost or 0), facts.deadwood(facts.kept), sum(map(facts.round.cost, loose))}
    return len(costs) == 1 and facts.deadwood(naive.without(facts.kept, loose)) == 0


@claim(r"(Plays on|Ends the round without going out), though you could(?: go out now)?")
def plays_on(facts, does):
    misses = facts.can_go_out(facts.referee) and facts.move not in facts.ways_out(facts.referee)
    return misses and facts.game_after.round_done == (does != "Plays on")


@claim(r"Nobody has another turn in this round")
def last_discard(facts):
    return facts.after().rounds_played > facts.referee.rounds_played


@claim(r"Ends the turn, though you could still lay cards")
def could_lay(facts):
    return any(move.startswith(("meld", "lay off")) for move in facts.referee.legal())


@claim(r"Throws away a wild card")
def throws_wild(facts):
    return facts.round.is_wild(*facts.named)


@claim(r"Breaks up a meld")
def breaks(facts):
    return facts.deadwood(facts.kept) > facts.deadwood(facts.hand) and facts.fits(*facts.named)


@claim(r"The next player could lay (\w+) off")
def next_lays_off(facts, name):
    return ids(name) == facts.named and facts.next_could_use((), facts.table)


@claim(r"The next player holds (.*), and could meld (\w+)")
def next_melds(facts, held, name):
    is_held = ids(name) == facts.named and naive.holds(facts.next_holds, ids(held))
    return is_held and facts.next_could_use(ids(held), facts.table)


@claim(r"The next player holds (.*), and may be collecting (\w+)")
def next_collects(facts, held, name):
    can_use = facts.next_could_use(facts.next_holds, facts.table)
    return (ids(held), ids(name)) == (facts.partners(), facts.named) and not can_use


@claim(r"Ends the round at once, and nobody scores")
def last_take(facts):
    return facts.game_after.round_done and not any(facts.after().last_round["scores"])


@claim(r"The next player did not want (.*)")
def next_refused(facts, alike):
    refused = facts.referee.discarded[facts.next] + facts.referee.passed[facts.next]
    return ids(alike) == sorted({c for c in refused if naive.pips(c) == naive.pips(*facts.named)})


@claim(r"The next player is not seen to collect (\w+)")
def next_unseen(facts, name):
    can_use = facts.next_could_use(facts.next_holds, facts.table)
    return ids(name) == facts.named and not (can_use or facts.partners())


@claim(r"The next player is seen to hold (.*)")
def next_holds(facts, held):
    return ids(held) == facts.next_holds


@claim(r"This is your last turn of the round(. Deadwood is given before any lay-offs)?")
def last_turn(facts, lay_offs):
    return facts.referee.declarer is not None and bool(lay_offs) == facts.game.rules.lay_offs


def checked_sentences(referee):
    game = referee.game
    reasons = Reasons(Decision(game.rules, game.observe(game.player)))
    for action in reasons.actions:
        facts = Facts(referee, game.rules.action_name(action))
        for sentence in reasons.of(action) + reasons.notes():
            (pattern,) = (p for p in CLAIMS if re.fullmatch(p + r"\.", sentence))
            groups = re.fullmatch(pattern + r"\.", sentence).groups()
            assert CLAIMS[pattern](facts, *groups), (facts.move, sentence, game.rules, facts.hand)
            yield sentence


def tables(rng):
    """Rules, and the share of turns that throw the card from the stock, so that it runs out."""
    yield PayMeRules(rounds=(4, 6)), 0
    yield PayMeRules(players=4, rounds=(2,), decks=1, reshuffles=1, max_turns=14), 1
    for _ in range(10):
        flags = {name: rng.random() < 0.5 for name in ("must_discard", "open_last_turn")}
        rounds = rng.randint(1, 2), rng.randint(3, 5)
        yield PayMeRules(rng.choice([2, 3, 5]), rounds, **house_rules(rng), **flags), 0
    yield RummyRules(players=3, max_rounds=2, max_turns=12), 0
    yield RummyRules(players=4, max_rounds=2, many_melds=True, winner_collects=True), 0
    yield RummyRules(players=6, max_rounds=1, max_turns=4), 1
    yield GinRules(max_rounds=2, oklahoma=True), 0
    yield GinRules(max_rounds=1), 1
    yield GinRules(max_rounds=4, ranks=6, suits=2, cards_dealt=3, knock_limit=0, max_takes=1), 0.5
    yield PayMeRules(rounds=(1, 2, 3), ranks=4, suits=3, jokers_per_deck=1), 0
    yield GinRules.classic(max_rounds=6, ranks=6, suits=2, cards_dealt=3), 0.7
    yield PayMeRules.three_thirteen(rounds=(1, 2)), 0


def sentences_of_a_match(rules, idleness, rng):
    game = Game(rules, rng.randrange(10**6))
    referee = REFEREES[rules.game](game)
    while not game.done:
        legal, move = sorted(referee.legal()), greedy_move(game)
        is_rare = len(referee.stock) < 3 or move.startswith(("pay me", "knock", "lay off"))
        is_rare |= getattr(referee, "turned_over", False)
        if rng.random() < (0.7 if is_rare else 0.1):
            yield from checked_sentences(referee)
        idle = {"draw stock", "pass", f"discard {NAMES[referee.hand[-1]]}"}.intersection(legal)
        if rng.random() < idleness and idle:
            move = min(idle)
        elif rng.random() < 0.15:
            move = rng.choice(legal)
        game.step(move)
        referee.play(move)


def own_wordings():
    """A piece of each sentence in the coach's source: the longest without a blank to fill."""
    for node in ast.walk(ast.parse(inspect.getsource(Reasons))):
        if isinstance(node, ast.Yield | ast.Return) and node.value:
            texts = [n.value for n in ast.walk(node) if isinstance(n, ast.Constant)]
            yield max((text for text in texts if isinstance(text, str)), key=len, default="")


@pytest.mark.slow
def test_every_kind_of_sentence_is_said_and_is_true(seeds):
    said = []
    for rng in map(random.Random, seeds):
        for rules, idleness in tables(rng):
            said += sentences_of_a_match(rules, idleness, rng)
    everything = "\n".join(set(said))
    assert [wording for wording in own_wordings() if wording not in everything] == []


@pytest.mark.slow
@pytest.mark.parametrize("case", range(24))
def test_the_cards_that_make_a_meld_are_the_naive_solvers(case, seeds):
    for seed in seeds:
        rng = random.Random(100 * seed + case)
        round = naive.Round(rng.randint(1, 11), **house_rules(rng))
        hand = hard_hand(rng, round, patch_of_cards(rng), rng.randint(2, 9))
        melding = {c for c in range(53) if any(c in m for m in naive.melds_in((*hand, c), round))}
        assert _melding(hand, real(round)) == melding, (hand, round)
