import copy
import dataclasses
import functools
import pickle
import random
import subprocess
import sys

import numpy as np
import pettingzoo
import pytest
from pettingzoo import test as checks
from pettingzoo.utils import wrappers
from pettingzoo.utils.conversions import turn_based_aec_to_parallel

from paynme_env import BatchEnv, Game, IllegalActionError, pay_me_v0, render, rummy_v0
from support.matches import every_game, every_table, played

MODULES = {"pay-me": pay_me_v0, "rummy": rummy_v0}


def make(rules, **settings):
    return MODULES[rules.game].env(**dataclasses.asdict(rules), **settings)


def started(rules, seed=0, moves=0, **settings):
    env = make(rules, **settings)
    env.reset(seed=seed)
    for action in played(rules, seed, moves).history:
        env.step(action)
    return env


def everything(env):
    return (
        env.game.snapshot(),
        env.agent_selection,
        *(copy.deepcopy(getattr(env, name)) for name in ("agents", "rewards", "terminations")),
        dict(env._cumulative_rewards),
    )


@pytest.mark.slow
@every_table
@pytest.mark.filterwarnings("ignore:Action mask numpy array is all zeros")  # after the end
@pytest.mark.filterwarnings("error")
def test_pettingzoos_own_checks_pass(rules):
    checks.api_test(make(rules), num_cycles=100)
    checks.seed_test(functools.partial(make, rules), num_cycles=50)
    checks.render_test(functools.partial(make, rules))


@pytest.mark.parametrize("module", MODULES.values(), ids=MODULES)
def test_the_defaults_pass_too_with_and_without_pettingzoos_wrappers(module):
    checks.api_test(module.raw_env(), num_cycles=200)
    wrapped = wrappers.TerminateIllegalWrapper(module.env(), illegal_reward=-1)
    checks.api_test(wrappers.OrderEnforcingWrapper(wrapped), num_cycles=20)


@every_table
@pytest.mark.parametrize("reward", ["margin", "points", "win"])
def test_it_agrees_step_for_step_with_game_and_batch_env(rules, reward):
    env, game, batch = started(rules, 5, reward=reward), Game(rules, 5), BatchEnv(rules, 1, reward)
    step, rng = batch.reset(seed=[5]), random.Random(0)
    owed = np.zeros(rules.players)
    for agent in env.agent_iter():
        seat = env.possible_agents.index(agent)
        seen, paid, terminated, truncated, _ = env.last()
        assert paid == pytest.approx(owed[seat])
        assert (terminated, truncated) == (game.done, False) == (step.done[0], False)
        assert np.array_equal(seen["observation"], game.observe(seat))
        owed[seat] = 0
        if terminated:
            assert not seen["action_mask"].any()
            env.step(None)
            continue
        assert seat == game.player == step.player[0]
        assert np.array_equal(seen["observation"], step.observation[0])
        assert np.array_equal(seen["action_mask"], step.action_mask[0])
        action = rng.choice(game.legal_actions())
        env.step(action)
        game.step(action)
        step = batch.step([action])
        assert list(env.rewards.values()) == step.rewards[0].tolist()
        owed += step.rewards[0]
    assert game.done
    assert not owed.any()
    assert env.unwrapped.game.scores == game.scores


@every_game
def test_each_seat_is_paid_its_own_total_by_the_end(rules):
    env, history = started(rules, 3, reward="points"), played(rules, 3).history
    actions, earned, order = iter(history), dict.fromkeys(env.agents, 0), []
    for agent in env.agent_iter():
        _, reward, terminated, *_ = env.last()
        earned[agent] += reward
        order.append(agent)
        env.step(None if terminated else next(actions))
    assert list(earned.values()) == [rules.sign * score for score in env.game.scores]
    assert any(earned.values())
    assert order[0] == order[1]  # a turn is several actions
    assert sorted(order[len(history) :]) == env.possible_agents


@every_game
def test_a_seat_that_is_not_to_act_sees_its_own_view_and_no_action(rules):
    env = started(rules, moves=7)
    for seat, agent in enumerate(env.agents):
        seen = env.observe(agent)
        assert env.observation_space(agent).contains(seen)
        assert np.array_equal(seen["observation"], env.game.observe(seat))
        assert seen["action_mask"].any() == (agent == env.agent_selection)
    joined = np.concatenate([env.observe(agent)["observation"] for agent in env.agents])
    assert np.array_equal(env.state(), joined)
    assert env.state_space.contains(env.state())


@every_game
def test_observations_are_the_callers(rules):
    env = started(rules)
    for agent in env.agents:
        kept = copy.deepcopy(env.observe(agent))
        for array in env.observe(agent).values():
            array.fill(9)
        np.testing.assert_equal(env.observe(agent), kept)


@every_game
def test_a_reset_keeps_the_options_and_seeds_the_matches_after_it(rules):
    def seeds(env):
        env.reset(seed=9, options={"players": 2, "unknown": 1})
        assert env.game.rules == rules
        assert env.game.snapshot() == Game(rules, 9).snapshot()
        return [env.reset() or env.game.seed for _ in range(3)]

    first = seeds(make(rules))
    assert first == seeds(started(rules, 4, moves=None))
    assert len({9, *first}) == 4
    one, other = make(rules), make(rules)
    one.reset()
    other.reset()
    assert one.game.seed != other.game.seed


@every_game
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_in_mid_game_goes_on_identically_and_alone(rules, clone):
    env = started(rules, moves=9, reward="win")
    twin, before, rest = clone(env), everything(env), played(rules).history[9:]
    for action in rest:
        twin.step(action)
    assert everything(env) == before
    for action in rest:
        env.step(action)
    assert everything(env) == everything(twin)
    env.reset()
    twin.reset()
    assert everything(env) == everything(twin)
    assert clone(make(rules)).rules == rules


@every_game
def test_bad_input_changes_nothing(rules):
    env = make(rules)
    env.reset(seed=0)
    for action in played(rules).history:
        env.step(action)
        if env.game.round_done:  # rewards are waiting now
            break
    before = everything(env)
    for action in (5, -1, 10**30, 0.0, True, None, "fold", [0], np.zeros(2, int)):
        with pytest.raises(IllegalActionError):
            env.step(action)
    for seed in (-1, 1.5, "7"):
        with pytest.raises(ValueError, match="seed"):
            env.reset(seed=seed)
    for call in (env.observe, env.action_space, env.observation_space):
        with pytest.raises(ValueError, match="no agent 'player_3'"):
            call("player_3")
    assert everything(env) == before
    env.step("Draw Stock")
    assert env.game.history[-1] == 0


@every_game
def test_a_step_after_the_end_is_refused(rules):
    env = started(rules, moves=None)
    before = everything(env)
    with pytest.raises(IllegalActionError, match="must step with None"):
        env.step(0)
    assert everything(env) == before
    for _ in env.agent_iter():
        env.step(None)
    for action in (0, None):
        with pytest.raises(IllegalActionError, match="match is over"):
            env.step(action)
    with pytest.raises(RuntimeError, match="reset"):
        env.last()


@every_game
def test_calls_out_of_order_are_refused(rules):
    env = make(rules, render_mode="ansi")
    early = env.last, env.state, env.render, env.agent_iter, lambda: env.step(0)
    for call in (*early, lambda: env.observe("player_0")):
        with pytest.raises(RuntimeError, match="reset"):
            call()
    env.reset(seed=0)
    with pytest.raises(RuntimeError, match="each pass"):
        list(env.agent_iter())


@pytest.mark.parametrize("module", MODULES.values(), ids=MODULES)
@pytest.mark.parametrize(
    "setting",
    [
        {"players": 9},
        {"reward": "money"},
        {"render_mode": "window"},
        {"render_seat": 2},
        {"render_seat": "everyone"},
        {"colour": "red"},
    ],
    ids=str,
)
def test_a_wrong_setting_is_named(module, setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        module.env(**setting)


@every_game
def test_the_parallel_conversion_plays_and_pays_the_same_match(rules):
    env, game = turn_based_aec_to_parallel(make(rules, reward="points")), played(rules, 2)
    observations, _ = env.reset(seed=2)
    earned = np.zeros(rules.players)
    for action in game.history:
        (agent,) = (name for name, seen in observations.items() if seen["action_mask"].any())
        observations, rewards, terminations, *_ = env.step({agent: action})
        earned += list(rewards.values())
    assert all(terminations.values())
    assert not env.agents
    assert tuple(rules.sign * earned) == game.scores


@every_game
def test_the_render_modes_show_the_chosen_view(rules, capsys):
    env = started(rules, moves=2, render_mode="ansi")
    game, names = env.game, env.possible_agents
    assert env.render() == render.text(game, game.player, names)
    shown = started(rules, moves=2, render_mode="rgb_array", render_seat="all").render()
    assert np.array_equal(shown, render.picture(game, None, names))
    started(rules, moves=2, render_mode="human", render_seat=1)
    assert capsys.readouterr().out.endswith(render.text(game, 1, names) + "\n\n")
    with pytest.warns(UserWarning, match="render_mode"):
        assert started(rules).render() is None


def test_every_game_are_in_the_registry():
    assert pettingzoo.make("aec", "paynme/pay_me-v0", players=5).max_num_agents == 5
    assert pettingzoo.make("aec", "paynme/rummy-v0", target=50).unwrapped.rules.target == 50


@pytest.mark.slow
def test_importing_the_package_loads_no_slow_library():
    program = (
        "import sys, paynme_env, pettingzoo; pettingzoo.make('aec', 'paynme/rummy-v0');"
        "paynme_env.records.read, paynme_env.render.text;"
        "sys.exit(' '.join({'PIL', 'pandas', 'torch', 'pygame'} & set(sys.modules)) or 0)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


replacing = pytest.mark.filterwarnings("ignore:an illegal action was replaced")


@every_game
@pytest.mark.parametrize("on_illegal", ["raise", "random"])
def test_a_plain_observation_has_its_mask_in_the_info(rules, on_illegal):
    checks.api_test(make(rules, mask_in="info", on_illegal=on_illegal), num_cycles=50)
    usual, plain = started(rules), started(rules, mask_in="info", on_illegal=on_illegal)
    rng, kept = np.random.default_rng(0), []
    for agent in usual.agent_iter():
        assert plain.last()[1:4] == usual.last()[1:4]
        for other in usual.agents:
            assert np.array_equal(plain.observe(other), usual.observe(other)["observation"])
            kept.append((plain.infos[other], usual.observe(other)["action_mask"]))
        action = None if usual.terminations[agent] else rng.choice(usual.game.legal_actions())
        usual.step(action)
        plain.step(action)
    assert all(np.array_equal(info["action_mask"], mask) for info, mask in kept)


@every_game
def test_pettingzoos_observation_wrappers_take_a_plain_observation(rules):
    env = wrappers.DtypeObservationV1(make(rules, mask_in="info"), np.float32)
    env = wrappers.AgentIndicatorV1(wrappers.RescaleObservationV1(env))
    env.reset(seed=0)
    for agent in env.agent_iter(300):
        observation, _, terminated, _, info = env.last()
        assert env.observation_space(agent).contains(observation)
        env.step(None if terminated else env.action_space(agent).sample(info["action_mask"]))


@every_game
@replacing
def test_illegal_actions_are_replaced_reported_and_charged(rules):
    env = started(rules, on_illegal="random", illegal_penalty=2)
    rng, owed = np.random.default_rng(0), np.zeros(rules.players)
    for agent in env.agent_iter(2000):
        seat, (seen, reward, terminated, *_) = env.possible_agents.index(agent), env.last()
        assert reward == pytest.approx(owed[seat])
        if terminated:
            env.step(None)
            continue
        action = rng.integers(3)
        env.step(action)
        paid = env.game.rewards().astype(float)
        paid[seat] -= 0 if seen["action_mask"][action] else 2
        assert env.infos[agent]["illegal"] is (not seen["action_mask"][action])
        assert list(env.rewards.values()) == pytest.approx(paid)
        owed[seat] = 0
        owed += paid


@every_game
@replacing
def test_the_match_seeds_the_replacements_and_a_copy_repeats_them(rules):
    first, second = started(rules, 1, on_illegal="random"), started(rules, 2, on_illegal="random")
    second.step(rules.num_actions - 1)
    second.reset(seed=1)
    for _ in range(12):
        second = pickle.loads(pickle.dumps(second))
        for env in (first, second):
            env.step(rules.num_actions - 1)
    assert everything(first) == everything(second)


@every_game
def test_only_real_actions_are_replaced_with_one_warning(rules):
    env = started(rules, on_illegal="random")
    before = everything(env)
    for nonsense in (-1, rules.num_actions, np.int64(-1), 1.5, None, "dance"):
        with pytest.raises(IllegalActionError):
            env.step(nonsense)
    assert everything(env) == before
    with pytest.warns(UserWarning, match="use the action mask") as caught:
        for _ in range(4):
            env.step(int(env.game.action_mask().argmin()))
    assert len(caught) == 1


@pytest.mark.parametrize("name", ["mask_in", "on_illegal", "illegal_penalty"])
@pytest.mark.parametrize("value", ["skip", None, True, -1, float("nan"), float("inf")])
def test_a_wrong_way_to_treat_masks_is_refused_by_name(name, value):
    with pytest.raises(ValueError, match=f"{name} must be"):
        pay_me_v0.env(**{name: value})


@every_game
def test_a_batchs_state_is_pettingzoos(rules):
    rules = dataclasses.replace(rules, players=3)
    batch, rng = BatchEnv(rules, 3, threads=2), np.random.default_rng(0)
    with pytest.raises(RuntimeError, match="reset"):
        batch.state()
    batch.reset([0, 1, 2])
    envs, kept = [started(rules, seed) for seed in range(3)], []
    while not any(env.game.done for env in envs) and len(kept) < 200:
        actions = batch.random_actions(rng)
        batch.step(actions)
        for env, action in zip(envs, actions, strict=True):
            env.step(action)
        kept.append((batch.state(), np.stack([env.state() for env in envs])))
    assert all(ours.dtype == np.int16 and np.array_equal(ours, theirs) for ours, theirs in kept)
