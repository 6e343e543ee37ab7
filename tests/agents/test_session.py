import pytest

from paynme_agents import make_agent
from paynme_agents.session import Session
from paynme_env import Game, IllegalActionError, PayMeRules, RummyRules
from paynme_env.records import Mark
from support.matches import every_game


class Counting:
    """Plays as `greedy`, and counts the moves that the newest of its kind was asked for."""

    stateful, asked = True, 0

    def __init__(self, rules, seed):
        self.greedy, Counting.asked = make_agent("greedy", rules), 0

    def act(self, observation, action_mask):
        Counting.asked += 1
        return self.greedy.act(observation, action_mask)


def dealt(rules, hands, face_up, stock="", opponent="greedy"):
    return Session(Game.from_deal(rules, hands, face_up, stock).record(["you", opponent]))


def play(session, *actions):
    for action in actions:
        session.person_moves(action)
        while not (session.over or session.persons_turn):
            session.agent_moves()
    return session


@every_game
def test_undo_walks_back_through_every_decision_of_a_match(rules):
    session, decisions = Session(Game(rules, 5).record(["greedy"] * rules.players), seat=1), []
    greedy = make_agent("greedy", rules)
    while not session.over:
        if session.persons_turn:
            game = session.game
            decisions.append(game.record(session.record.players))
            session.person_moves(greedy.act(game.observe(1)[None], game.action_mask()[None])[0])
        else:
            session.agent_moves()
    by_seat = zip(*(result.scores for result in session.score_sheet()), strict=True)
    assert tuple(map(sum, by_seat)) == session.record.replay().scores
    session.mark("saw all cards")
    for earlier in reversed(decisions):
        session.undo()
        assert session.record.replay().history == session.game.history == earlier.replay().history
    first = len(decisions[0].actions)
    assert session.record.marks == (
        Mark("saw all cards", first),
        *[Mark("undo", first)] * len(decisions),
    )
    with pytest.raises(IllegalActionError, match="no move to take back"):
        session.undo()


def test_a_stateful_agent_forgets_the_moves_that_are_taken_back():
    hands = ["9H 5S KD", "4C 6D QS"]
    session = dealt(PayMeRules(), hands, "JD", "AS 8H KC 10S", f"{__name__}:Counting")
    play(session, "draw stock", "discard KD", "draw stock", "discard 9H")
    assert Counting.asked == 4
    assert session.undo() == "discard 9H"
    assert Counting.asked == 2


def test_nobody_moves_out_of_turn():
    session = dealt(PayMeRules(), ["9H 9S KD", "4C 6D QS"], "9D")
    with pytest.raises(ValueError, match="person's turn"):
        session.agent_moves()
    session.person_moves("draw stock")
    session.person_moves("discard KD")
    for refused in (session.person_moves, session.missed_way_out):
        with pytest.raises(IllegalActionError, match="not your turn"):
            refused("draw stock")


def test_a_warning_says_nothing_of_a_card_that_is_not_drawn_yet():
    session = dealt(PayMeRules(), ["9H 9S KD", "4C 6D QS"], "JD", stock="9D")
    assert session.missed_way_out("draw discard") == ()
    play(session, "draw stock")
    assert session.missed_way_out("discard KD") == ("pay me KD",)
    assert session.missed_way_out("pay me KD") == ()


def test_a_way_out_may_take_several_moves():
    hands = ["AS 2S 3S 4S 5S 6S 9D 9H KD QH", "AH 3H 5H 7H JH AD 3D 5D 7D JD"]
    session = dealt(RummyRules(), hands, "JS", stock="7S KC 9C")
    play(session, "draw stock", "meld AS 2S 3S 4S 5S 6S", "discard QH", "draw stock")
    assert set(session.missed_way_out("discard KD")) == {
        "lay off 7S run",
        "meld 9H 9D 9C",
        "discard KD",
    }
    assert session.missed_way_out("lay off 7S run") == ()


def test_one_meld_can_spoil_a_rummy():
    hands = ["AS 2S 3S 9D 9H 9C QS QH QD KD", "AH 3H 5H 7H JH AD 3D 5D 7D JD"]
    session = play(dealt(RummyRules(), hands, "4S"), "draw discard")
    assert session.missed_way_out("meld 9H 9D 9C") == ("rummy",)
