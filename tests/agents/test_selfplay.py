"""`SelfPlayEnv` and `advantages`, against naive versions that follow each seat through `Game`."""

import copy
import pickle
import subprocess
import sys

import numpy as np
import pytest

from paynme_agents import make_agent
from paynme_agents.selfplay import SelfPlayEnv, advantages
from paynme_env import BatchEnv, Game, GinRules, IllegalActionError, PayMeRules, RummyRules
from paynme_env.features import SolverFeatures
from support.readers import Reader

PAY_ME = PayMeRules(3, rounds=(1, 2), max_turns=4)
TABLES = [
    PAY_ME,
    PayMeRules.three_thirteen(8, rounds=(1, 1), max_turns=2),
    RummyRules(target=60, max_turns=6, max_rounds=3),
    RummyRules(6, max_turns=2, max_rounds=2, many_melds=True, winner_collects=True),
    GinRules(target=30, max_rounds=3, oklahoma=True),
]
every_table = pytest.mark.parametrize("rules", TABLES, ids=lambda r: f"{r.game}-{r.players}")


def naive_recent(game, seat, length):
    rows = []
    for event in game.events(seat):
        if event.action is None:
            rows = [(event.dealer, game.rules.num_actions, event.face_up)]
        else:
            rows.append((event.seat, event.action, event.cards[0] if len(event.cards) == 1 else -1))
    return [[-1] * 3] * (length - len(rows)) + [list(row) for row in rows[-length:]]


class Followed:
    """One match, in which `greedy` plays the seats that are not the learner's."""

    def __init__(self, env, index, reward):
        self.game, self.reward = Game(env.rules, env.game(index).seed), reward
        self.holds, self.greedy = env.holds[index], make_agent("greedy", env.rules)
        self.moved, self.owed = set(), self.play_on()[0]

    def play_on(self, action=None):
        """Up to the learner's next decision: what was paid, and whether a round ended."""
        game, paid, scored = self.game, np.zeros(len(self.holds)), False
        while action is not None or not (game.done or self.holds[game.player]):
            if action is None:
                (action,) = self.greedy.act([game.observe(game.player)], [game.action_mask()])
            game.step(action)
            paid, scored, action = paid + game.rewards(self.reward), scored or game.round_done, None
        return paid, scored


@pytest.mark.slow
@every_table
@pytest.mark.parametrize("opponent", ["self", "greedy", ["self", "greedy"]], ids=str)
@pytest.mark.parametrize(
    ("reward", "episode"), [("margin", "round"), ("points", "match"), ("win", "match")]
)
def test_each_seat_sees_and_earns_what_it_does_in_a_game(rules, opponent, reward, episode):
    env = SelfPlayEnv(rules, 3, opponent, reward, episode, history=9)
    step, greedy, endings = env.reset(5), make_agent("greedy", rules), 0
    followed = [Followed(env, index, reward) for index in range(3)]
    while endings < 5:
        for row, match in enumerate(followed):
            game, seat = match.game, match.game.player
            assert (step.seat[row], step.is_first[row]) == (seat, seat not in match.moved)
            assert (step.observation[row] == game.observe(seat)).all()
            assert (step.action_mask[row] == game.action_mask()).all()
            assert step.events[row].tolist() == naive_recent(game, seat, 9)
            match.moved.add(seat)
        actions = greedy.act(step.observation, step.action_mask)
        step = env.step(actions)
        for row, match in enumerate(followed):
            paid, scored = match.play_on(actions[row])
            assert step.rewards[row] == pytest.approx(paid + match.owed, abs=1e-4)
            assert step.ended[row] == (scored if episode == "round" else match.game.done)
            match.moved, match.owed = set() if step.ended[row] else match.moved, 0
            if match.game.done:
                followed[row], endings = Followed(env, row, reward), endings + 1


def test_what_a_match_pays_before_the_learners_first_move_comes_after_that_move():
    rules = GinRules(max_rounds=2)
    env = SelfPlayEnv(rules, 4096, "greedy", episode="match")
    step = env.reset(0)
    early = np.flatnonzero(rules.decode(step.observation).rounds_played)
    assert len(early) and not step.rewards.any()
    owed = [Followed(env, row, "margin").owed for row in early]
    assert env.step(step.action_mask.argmax(1)).rewards[early] == pytest.approx(np.array(owed))


@every_table
def test_a_matchs_payments_add_up_to_its_win_less_an_even_chance(rules):
    env, greedy, checked = SelfPlayEnv(rules, 8, reward="match"), make_agent("greedy", rules), 0
    step, paid = env.reset(0), np.zeros((8, rules.players))
    while checked < 20:
        games = [env.game(index) for index in range(8)]
        step = env.step(actions := greedy.act(step.observation, step.action_mask))
        paid += step.rewards
        for index, game in enumerate(games):
            game.step(actions[index])
            if game.done:
                share = [
                    (seat in game.winners) / len(game.winners) for seat in range(rules.players)
                ]
                assert paid[index] + 1 / rules.players == pytest.approx(share, abs=1e-5)
                paid[index], checked = 0, checked + 1


def test_the_history_shows_no_card_that_another_seat_drew_and_outlasts_its_ring():
    rules = RummyRules()
    env, game = SelfPlayEnv(rules, 1, history=256), None
    step, game = env.reset(1), Game(rules, env.game(0).seed)
    for _ in range(330):
        game.step(action := step.action_mask[0].argmax())
        step = env.step([action])
    seats, actions, shown = step.events[0].T
    assert step.events[0].tolist() == naive_recent(game, game.player, 256) and seats.min() == 0
    assert (shown[(actions == rules.action_id("draw stock")) & (seats != 0)] == -1).all()
    assert game.recent(game.player, 256).tolist() == step.events[0].tolist()


def test_features_are_those_of_the_observation_and_the_deals_are_batchenvs():
    shown = SolverFeatures(PAY_ME, lookahead=True, version=1)
    observation = BatchEnv(PAY_ME, 5).reset(3).observation
    for features, wanted in ((shown, shown), (True, SolverFeatures(PAY_ME))):
        step = SelfPlayEnv(PAY_ME, 5, features=features).reset(3)
        assert (step.observation == wanted(observation)).all() and step.events is None


def test_a_seed_repeats_a_copy_goes_on_alike_and_steps_are_the_callers():
    def played(env, step, count):
        kept = []
        for _ in range(count):
            step = env.step(step.action_mask.argmax(1))
            kept.append((step, copy.deepcopy(step)))
        assert all(np.array_equal(a, b) for pair in kept for a, b in zip(*pair, strict=True))
        return step

    env = SelfPlayEnv(PAY_ME, 6, ["random", "self"], "match", history=4)
    middle = played(env, env.reset(2), 20)
    ends = [played(own, middle, 40) for own in (pickle.loads(pickle.dumps(env)), env)]
    ends.append(played(env, env.reset(2), 60))
    assert all(np.array_equal(a, b) for end in ends for a, b in zip(end, ends[0], strict=True))


def test_an_illegal_action_changes_nothing_and_an_opponents_error_needs_a_reset():
    env = SelfPlayEnv(PAY_ME, 4)
    step = env.reset(0)
    with pytest.raises(IllegalActionError):
        env.step(step.action_mask.argmin(1))
    with pytest.raises(ValueError, match="must be from 0"):
        env.step([-1] * 4)
    assert not env.step(step.action_mask.argmax(1)).is_first.any()

    class Failing:
        def __init__(self, rules, seed): ...
        def act(self, observation, action_mask):
            raise OSError("down")

    env.set_opponent(Failing)
    with pytest.raises(OSError, match="down"):
        for _ in range(200):
            step = env.step([env.game(index).legal_actions()[0] for index in range(4)])
    with pytest.raises(RuntimeError, match="reset"):
        env.step([0] * 4)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"reward": "win"}, "episode='match'"),
        ({"reward": "fun"}, "margin, points, win, match"),
        ({"episode": "game"}, "episode must be"),
        ({"history": 257}, "history must be from 0 to 256"),
        ({"opponent": []}, "at least one"),
        ({"opponent": "nobody"}, "unknown agent"),
        ({"features": "yes"}, "features must be"),
    ],
)
def test_a_wrong_argument_is_named(given, cause):
    with pytest.raises(ValueError, match=cause):
        SelfPlayEnv(PAY_ME, 2, **given)


def test_opponents_get_their_shares():
    env = SelfPlayEnv(PAY_ME, 1000)
    env.set_opponent(["self", "greedy"], [1, 3])
    env.reset(0)
    assert 0.2 < env.holds.all(axis=1).mean() < 0.3
    for wrong in ([1], ["a", "b"], [0, 0], [2, -1], [1, np.nan]):
        with pytest.raises(ValueError, match="shares must be 2 numbers"):
            env.set_opponent(["self", "greedy"], wrong)


@every_table
def test_a_teacher_is_told_the_moves_that_were_made(rules):
    env = SelfPlayEnv(rules, 2, "greedy")
    step = env.reset(0, teacher=Reader)
    reader = env._table.teacher.agent
    while not reader.finished:
        env.advice()
        step = env.step(step.action_mask.argmax(1))
    assert reader.finished[0][-1].result is not None
    assert {event.action for event in reader.finished[0] if event.seat == 0} >= {0}
    env.step(env.advice())
    env.reset()
    assert not reader.open


@pytest.mark.slow
def test_it_needs_no_torch():
    code = "import sys, paynme_agents.selfplay; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def naive_advantage(step, seats, paid, ended, values, gamma, lam):
    """Of one move in one match; None if the rollout does not show what followed."""
    reward = 0
    for later in range(step, len(ended)):
        reward += paid[later, seats[step]]
        if ended[later]:
            return reward - values[step]
        if later + 1 < len(ended) and seats[later + 1] == seats[step]:
            further = naive_advantage(later + 1, seats, paid, ended, values, gamma, lam) or 0
            return reward + gamma * (values[later + 1] + lam * further) - values[step]
    return None


@pytest.mark.parametrize("players", [1, 2, 5])
def test_a_seats_next_state_is_its_own_next_decision(players):
    rng, shape = np.random.default_rng(players), (12, 20)
    seats, paid = rng.integers(players, size=shape), rng.normal(size=(*shape, players))
    rollout = seats, paid, rng.random(shape) < 0.15, rng.normal(size=shape)
    found, known = advantages(*rollout, 0.9, 0.7)
    for step, game in np.ndindex(shape):
        expected = naive_advantage(step, *(part[:, game] for part in rollout), 0.9, 0.7)
        assert known[step, game] == (expected is not None)
        assert found[step, game] == pytest.approx(expected or 0, abs=1e-5)
    with pytest.raises(ValueError, match="rewards must have shape"):
        advantages(seats, paid[:-1], *rollout[2:])
    with pytest.raises(ValueError, match="gamma and gae_lambda must be"):
        advantages(*rollout, gamma=None)
