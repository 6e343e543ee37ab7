import copy
import pickle
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode

from paynme_agents import make_agent
from paynme_env import IllegalActionError, RummyRules
from support.gym import make
from support.small import RUMMY, every_game

pytestmark = pytest.mark.filterwarnings("ignore:an illegal action")


def play_out(env, seed=None):
    agent, rewards = make_agent("greedy", env.unwrapped.rules), []
    (observation, info), done = env.reset(seed=seed), False
    while not done:
        action = agent.act(observation[None], info["action_mask"][None])[0]
        observation, reward, done, truncated, info = env.step(action)
        assert not truncated and not info["illegal"]
        rewards.append(reward)
    return observation, info, rewards


class Spy:
    """Plays the first legal action, and notes what it is asked."""

    stateful = False

    def __init__(self, log):
        self.log = log

    def act(self, observation, action_mask):
        self.log.append((self, len(observation)))
        return action_mask.argmax(1)


@every_game
def test_gymnasiums_checker_passes(rules):
    check_env(make(rules, render_mode="ansi").unwrapped)


@pytest.mark.slow
@every_game
@pytest.mark.parametrize("players", [2, 3, 6])
def test_the_learner_is_paid_all_that_its_seat_earns(rules, players):
    env, seats = make(rules, players=players, reward="points"), set()
    for seed in range(30):
        observation, info, rewards = play_out(env, seed)
        game, seat = env.unwrapped.game, env.unwrapped.seat
        assert sum(rewards) == game.rules.sign * game.scores[seat]
        assert observation.dtype == np.float32 and (observation == game.observe(seat)).all()
        assert info["action_mask"].all() and env.unwrapped.action_masks().all()
        seats.add(seat)
    assert seats == set(range(players))


@pytest.mark.slow
def test_a_match_that_ends_before_the_learner_acts_is_dealt_again():
    """With one round at six seats, now and then an earlier seat is dealt a rummy."""
    envs = make(RummyRules(players=6, max_rounds=1), gymnasium.make_vec, num_envs=20_000)
    observation, _ = envs.reset(seed=0)
    seen = envs.rules.decode(observation)
    assert (seen.phase == 0).all() and (seen.player == 0).all()


@pytest.mark.slow
def test_rounds_lost_before_the_first_action_are_paid_with_it():
    rules = RummyRules(players=6, max_rounds=2, max_turns=1)
    envs = make(rules, gymnasium.make_vec, num_envs=20_000, reward="points")
    observation, _ = envs.reset(seed=0)
    owed = rules.decode(observation).total[:, 0]
    _, rewards, *_ = envs.step(np.zeros(20_000, int))
    assert owed.any() and (rewards == owed).all()


@every_game
def test_a_seed_repeats_the_deals_and_the_opponents(rules):
    env = make(rules, opponent=["random", "greedy"])
    first, other, again = ([play_out(env, s)[2], play_out(env)[2]] for s in (3, 4, 3))
    assert first == again != other


@every_game
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_alike(rules, clone):
    env = make(rules, opponent="random").unwrapped
    env.reset(seed=1)
    twin = clone(env)
    for _ in range(6):
        action = env.action_masks().argmax()
        assert (env.step(action)[0] == twin.step(action)[0]).all()
    assert play_out(env)[2] == play_out(twin)[2]


@every_game
def test_an_illegal_action_is_replaced_with_one_warning_or_refused(rules):
    env = make(rules).unwrapped
    env.reset(seed=0)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert all(env.step(env.action_masks().argmin())[4]["illegal"] for _ in range(2))
    assert len(caught) == 1

    strict = make(rules, on_illegal="raise").unwrapped
    strict.reset(seed=0)
    before = strict.game.snapshot()
    with pytest.raises(IllegalActionError, match="must draw first"):
        strict.step(5)
    for action in (-1, rules.num_actions, 1.0, "draw stock", None, [0, 1], True):
        for each in (env, strict):
            with pytest.raises(ValueError, match="the action"):
                each.step(action)
    assert strict.game.snapshot() == before


@every_game
def test_stepping_before_the_start_or_after_the_end_is_refused(rules):
    env = make(rules).unwrapped
    with pytest.raises(RuntimeError, match="reset"):
        env.step(0)
    play_out(env, 0)
    with pytest.raises(IllegalActionError, match="over"):
        env.step(0)


@pytest.mark.parametrize(
    "keywords",
    [
        {"opponent": "nobody"},
        {"opponent": []},
        {"reward": "glory"},
        {"on_illegal": "x"},
        {"hue": 1},
    ],
)
def test_wrong_keywords_are_named(keywords):
    (name,) = keywords
    with pytest.raises(ValueError, match=f"{name}|nobody"):
        make(RUMMY, **keywords)


def test_an_unknown_render_mode_only_warns():
    with pytest.warns(UserWarning, match="render_mode"):
        assert make(RUMMY, render_mode="oil").unwrapped.render_mode is None


@every_game
def test_a_new_opponent_waits_for_the_next_match(rules):
    old, new = [], []
    env = make(rules, opponent=lambda rules, seed: Spy(old)).unwrapped
    env.reset(seed=0)
    env.set_opponent(lambda rules, seed: Spy(new))
    while not env.step(env.action_masks().argmax())[2]:
        pass
    asked = len(old)
    assert asked and not new
    play_out(env)
    assert new and len(old) == asked


@every_game
def test_a_stateful_opponent_is_made_for_each_match_and_seat(rules):
    log, spy = [], type("StatefulSpy", (Spy,), {"stateful": True})
    env = make(rules, players=3, opponent=lambda rules, seed: spy(log))
    play_out(env, 0)
    play_out(env)
    assert {rows for _, rows in log} == {1} and len({agent for agent, _ in log}) == 4


def test_an_opponents_illegal_action_is_an_error_and_the_match_is_given_up():
    class Cheat:
        def act(self, observation, action_mask):
            return action_mask.argmin(1)

    env = make(RUMMY, opponent=lambda rules, seed: Cheat()).unwrapped
    with pytest.raises(IllegalActionError, match="Cheat"):
        play_out(env, 0)
    with pytest.raises(RuntimeError, match="reset"):
        env.step(0)


@every_game
def test_the_vector_env_restarts_on_the_next_step(rules):
    envs = make(rules, gymnasium.make_vec, num_envs=24, players=3, reward="points")
    assert envs.metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP
    agent, (observation, info) = make_agent("greedy", envs.rules), envs.reset(seed=0)
    earned, was_done, ended = np.zeros(24), np.zeros(24, bool), 0
    for _ in range(150):
        observation, rewards, done, truncated, info = envs.step(
            agent.act(observation, info["action_mask"])
        )
        seen = envs.rules.decode(observation)
        earned += rewards
        assert observation in envs.observation_space and not truncated.any()
        assert (earned[done] == rules.sign * seen.total[done, 0]).all()
        assert (
            not (rewards[was_done].any() or done[was_done].any())
            and (seen.player[~done] == 0).all()
        )
        earned[done], was_done, ended = 0, done, ended + done.sum()
    assert ended > 24


@every_game
def test_vector_wrappers_work(rules):
    envs = make(rules, gymnasium.make_vec, num_envs=4, render_mode="ansi")
    wrappers = gymnasium.wrappers.vector
    envs = wrappers.RecordEpisodeStatistics(wrappers.NormalizeObservation(envs))
    envs.reset(seed=0)
    assert any("episode" in envs.step(envs.action_space.sample())[4] for _ in range(200))
    assert len(envs.render()) == 4
