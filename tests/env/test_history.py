"""`game.events`: all that a seat has seen, and nothing that it has not."""

import dataclasses
import random
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paynme_env import Game, IllegalActionError, PayMeRules, cards
from support.positions import TABLES, after, every_table, every_way_to_copy, play, positions


def naive_events(game, seat):
    """From whole snapshots, as (seat, action, cards, face up, scores, hands shown)."""
    players, replica = game.rules.players, game.record().start()

    def dealt():
        table = replica.snapshot()
        return None, None, table.hands[seat], table.pile[0], None, None

    def turned(values):
        return (*values[seat:], *values[:seat])

    found = [dealt()]
    for action in game.history:
        mover = replica.player
        before = Counter(replica.snapshot().hands[mover])
        replica.step(action)
        result = replica.last_round if replica.round_done else None
        now = Counter((result or replica.snapshot()).hands[mover])
        moved = tuple(sorted(((before - now) + (now - before)).elements()))
        hidden = mover != seat and game.rules.action_name(action) == "draw stock"
        shown = (turned(result.scores), turned(result.hands)) if result else (None, None)
        found.append(((mover - seat) % players, action, () if hidden else moved, None, *shown))
        found += [dealt()] if result and not replica.done else []
    return found


def plain(event):
    shown = (event.result.scores, event.result.hands) if event.result else (None, None)
    return event.seat, event.action, event.cards, event.face_up, *shown


@every_table
def test_events_are_those_of_the_naive_version(rules):
    game = after(rules, 10**6, seed=3)
    for seat in range(rules.players):
        assert [plain(event) for event in game.events(seat)] == naive_events(game, seat)


def test_a_round_in_words():
    game = Game.from_deal(PayMeRules(rounds=(1,)), ["9H 9S KD", "4C 6D QS"], "9D", stock="7H")
    play(game, "draw discard", "pay me KD", "draw stock", "discard QS")
    assert [str(event) for event in game.events(0)] == [
        "Round 1: seat +1 dealt, you got 9S 9H KD, and 9D was turned up.",
        "You took 9D from the pile.",
        "You discarded KD and said pay me.",
        "Seat +1 drew from the stock.",
        "Seat +1 discarded QS, which ended round 1: you scored 0 holding 9S 9H 9D; "
        "seat +1 scored 15 holding 7H 6D 4C.",
    ]
    *_, drew, last = game.events(1)
    assert (drew.seat, drew.cards) == (0, tuple(cards.parse("7H")))
    assert (last.result.went_out, last.result.layouts[0].cost) == (1, 15)


def with_other_hidden_cards(game, seat, rng):
    """The same moves in the first round, with two cards swapped that the seat has not seen."""
    start, replica = game.record().start().snapshot(), game.copy()
    seen = {card for event in replica.events(seat) for card in event.cards} | {start.pile[0]}
    order = [*start.hands[start.player :], *start.hands[: start.player]]
    unseen = [card for card in sorted(set(game.rules.deck)) if card not in seen]
    if len(unseen) < 2:
        return None
    one, other = rng.sample(unseen, 2)
    places = [*map(list, order), list(start.stock)]
    first, second = (rng.choice([p for p in places if card in p]) for card in (one, other))
    first[first.index(one)], second[second.index(other)] = other, one
    twin = Game.from_deal(game.rules, places[:-1], start.pile[0], places[-1])
    try:
        play(twin, *game.history)
    except IllegalActionError:  # the swap spoilt a declaration
        return None
    return twin, (seat - start.player) % game.rules.players


@pytest.mark.slow
@settings(max_examples=150)
@given(st.sampled_from(TABLES), st.integers(0, 10**6), st.integers(0, 40), st.integers(0, 7))
def test_a_history_never_changes_with_cards_that_its_seat_has_not_seen(rules, seed, steps, seat):
    seat, game = seat % rules.players, None
    for count, now in enumerate(positions(rules, seed)):
        if now.round_done or count > steps:
            break
        game = now.copy()
    if found := with_other_hidden_cards(game, seat, random.Random(seed)):
        twin, twins_seat = found
        assert twin.events(twins_seat) == game.events(seat)
        assert list(map(str, twin.events(twins_seat))) == list(map(str, game.events(seat)))


def test_a_history_changes_with_any_card_that_its_seat_has_seen():
    def key(hand="9H 9S KD", face_up="9D", stock="7H"):
        game = Game.from_deal(PayMeRules(), [hand, "4C 6D QS"], face_up, stock)
        game.step("draw stock")
        return game.events(0), game.events(1)

    keys = [key(), key(hand="9H 9S KC"), key(face_up="8D"), key(stock="8H"), key(hand="KD 9S 9H")]
    assert [len(set(views)) for views in zip(*keys, strict=True)] == [4, 2]


@every_way_to_copy
def test_events_are_frozen_values_and_a_copy_has_its_own(clone):
    game = after(TABLES[0], 30)
    events, other = game.events(0), clone(game)
    other.step(other.legal_actions()[0])
    assert game.events(0) == events == other.events(0)[: len(events)] != other.events(0)
    assert clone(events) == events and sorted(events) == sorted(events[::-1])
    with pytest.raises(dataclasses.FrozenInstanceError):
        events[0].cards = ()


def test_a_game_that_began_in_the_middle_has_no_history():
    game = Game.from_observation(TABLES[0], Game(TABLES[0], 0).observe(0))
    with pytest.raises(ValueError, match="no history"):
        game.events(0)
    with pytest.raises(ValueError, match="the seat must be from 0 to 1"):
        Game(TABLES[0], 0).events(2)
