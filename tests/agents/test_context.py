"""What an agent with a `context` is told adds up to `game.events`, wherever it plays."""

import functools

import pytest

from paynme_agents import arena, studies
from paynme_agents.session import Session
from paynme_env import Game, PayMeRules, records
from support.positions import every_table
from support.readers import Reader


@pytest.mark.slow
@every_table
@pytest.mark.parametrize("stateful", [False, True])
def test_in_the_arena(rules, stateful, tmp_path):
    finished, made = [], []

    def factory(rules, seed):
        made.append(Reader(rules, seed, finished))
        made[-1].stateful = stateful
        return made[-1]

    names, file = ["mine", *["other"] * (rules.players - 1)], tmp_path / "all.jsonl"
    agents = [factory, *["random"] * (rules.players - 1)]
    arena.play(agents, rules, 2, names=names, record=file, luck=False)
    expected = [r.replay().events(r.players.index("mine")) for r in records.read(file)]
    assert sorted(finished) == sorted(expected)
    assert len(made) == (len(expected) if stateful else 1)


def test_a_context_can_be_read_after_the_match():
    kept = []

    class Keeper(Reader):
        note = staticmethod(kept.append)
        finish = note

    rules, early = PayMeRules(rounds=(1,) * 9), []
    for kind in (Keeper, functools.partial(Reader, finished=early)):
        arena.play([kind, "greedy"], rules, 3, luck=False)
    late = Reader(rules, 0)
    for context in kept:
        late.note(context)
    assert sorted(late.open.values()) == sorted(early)


def test_in_a_study():
    finished, rules = [], PayMeRules(rounds=(2, 3))
    played = studies.play(["greedy", functools.partial(Reader, finished=finished)], rules, 5)
    scores = [sum(e.result.scores[0] for e in events if e.result) for events in finished]
    assert sorted(scores) == sorted(-played.points[:, 1])
    with pytest.raises(ValueError, match="cannot read the history"):
        studies.compare(Reader, "greedy", "greedy", rules, 5)


def test_in_play_after_a_resume_and_an_undo():
    def go_on(session, moves):
        while not session.over and len(session.record.actions) < moves:
            if session.persons_turn:
                session.person_moves(session.game.legal_actions()[0])
            else:
                session.agent_moves()
        return session

    record = Game(PayMeRules(rounds=(1, 2), max_turns=5), 3).record(
        ["you", "support.readers:Reader"]
    )
    session = go_on(Session(go_on(Session(record), 7).record), 12)
    session.undo()
    go_on(session, 10**6)
    assert session._agents[1].finished == [session.game.events(1)]
