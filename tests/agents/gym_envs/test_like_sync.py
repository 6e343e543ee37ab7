"""`make_vec` against Gymnasium's own `SyncVectorEnv` over the single environment."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.error import Error, ResetNeeded
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode

from paynme_agents import make_agent
from paynme_agents.greedy import GreedyAgent
from paynme_env import IllegalActionError, PayMeRules, RummyRules
from support.gym import make
from support.readers import Reader

pytestmark = pytest.mark.filterwarnings("ignore:an illegal action")

PAY_ME = PayMeRules(players=3, rounds=(1,), max_turns=3)
RUMMY = RummyRules(max_rounds=2, max_turns=2)
SOME = np.array([True, False, False, True])


def stateful(rules, seed):
    agent = make_agent("random", rules, seed)
    agent.stateful = True
    return agent


def vector(rules=PAY_ME, **keywords):
    return make(rules, gymnasium.make_vec, num_envs=4, **keywords)


class Pair:
    """Does everything to both environments."""

    def __init__(self, rules, capsys, **keywords):
        plain = {name: keywords[name] for name in keywords if name != "autoreset_mode"}
        mode = {name: keywords[name] for name in keywords if name == "autoreset_mode"}
        sync = vector(rules, vectorization_mode="sync", vector_kwargs=mode, **plain)
        self.both = vector(rules, **keywords), sync
        self.capsys, self.rng = capsys, np.random.default_rng(0)
        self.actions, self.legal_only = rules.num_actions, "on_illegal" in keywords

    def same(self, do):
        ours, theirs = ((do(envs), self.capsys.readouterr().out) for envs in self.both)
        assert data_equivalence(ours, theirs, exact=True)
        return ours[0]

    def refuse(self, error, do):
        for envs in self.both:
            with pytest.raises(error):
                do(envs)

    def play(self, steps):
        """Gives the number of terminations and of truncations."""
        endings = np.zeros(2, int)
        for _ in range(steps):
            masks = np.array(self.same(lambda envs: envs.call("action_masks")))
            actions = (self.rng.random(masks.shape) * masks).argmax(1)
            if not self.legal_only:
                actions[self.rng.random(4) < 0.3] = self.actions - 1
            flags = np.array(self.same(lambda envs, a=actions: envs.step(a))[2:4])
            endings += flags.sum(axis=1)
            if self.both[0].autoreset_mode == AutoresetMode.DISABLED and flags.any():
                with pytest.raises(ResetNeeded, match="reset_mask"):
                    self.both[0].step(actions)
                self.same(lambda envs, m=flags: envs.reset(options={"reset_mask": m.any(axis=0)}))
        self.same(lambda envs: (envs.render(), envs.get_attr("seat"), envs.np_random_seed))
        self.same(lambda envs: [rng.bit_generator.state for rng in envs.np_random])
        return endings


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*render")
@pytest.mark.parametrize(
    ("rules", "keywords"),
    [
        (PAY_ME, {"opponent": ["greedy", "expert", "random", stateful], "render_mode": "ansi"}),
        (RUMMY, {"opponent": ["greedy", "random"], "disable_env_checker": True}),
        (PAY_ME, {"opponent": "random", "max_episode_steps": 5, "render_mode": "ansi_list"}),
        (RUMMY, {"max_episode_steps": -1, "on_illegal": "raise", "render_mode": "human"}),
        (RUMMY, {"episode": "round", "opponent": [Reader, "random"], "illegal_penalty": 0.5}),
        (RUMMY, {"autoreset_mode": "SameStep", "episode": "round", "features": True}),
        (RUMMY, {"autoreset_mode": "Disabled", "episode": "round", "opponent": Reader}),
        (PAY_ME, {"autoreset_mode": AutoresetMode.DISABLED, "max_episode_steps": 5}),
        (
            PAY_ME,
            {
                "autoreset_mode": AutoresetMode.SAME_STEP,
                "max_episode_steps": 5,
                "render_mode": "ansi_list",
            },
        ),
    ],
)
def test_it_does_what_sync_vector_env_does(rules, keywords, capsys):
    pair = Pair(rules, capsys, **keywords)
    same, refuse = pair.same, pair.refuse
    ours, theirs = pair.both
    for name in ("num_envs", "metadata", "render_mode", "autoreset_mode", "closed"):
        assert getattr(ours, name) == getattr(theirs, name)
    for name in ("observation_space", "action_space"):
        if name == "action_space" or ours.autoreset_mode != AutoresetMode.SAME_STEP:
            assert getattr(ours, name) == getattr(theirs, name)
            assert getattr(ours, f"single_{name}") == getattr(theirs, f"single_{name}")
        assert ours.get_attr(name) == theirs.get_attr(name)
    same(lambda envs: [(spec.id, spec.max_episode_steps) for spec in envs.get_attr("spec")])
    refuse(ResetNeeded, lambda envs: envs.step([0] * 4))
    if ours.render_mode == "ansi_list":
        same(lambda envs: envs.render())
    else:
        refuse(ResetNeeded, lambda envs: envs.render())

    first, _ = same(lambda envs: envs.reset(seed=[7, 7, 8, 2**70]))
    assert (first[0] == first[1]).all() and (first[0] != first[2]).any()
    terminations, truncations = pair.play(30)
    assert terminations and bool(truncations) == (keywords.get("max_episode_steps") == 5)

    for seed in (None, (None, 1, None, 1)):
        same(lambda envs, seed=seed: envs.reset(seed=seed, options={}))
        pair.play(5)
    for seed in (None, 20, [3, 4, 5, None]):
        same(lambda envs, seed=seed: envs.reset(seed=seed, options={"reset_mask": SOME}))
        pair.play(5)

    same(lambda envs: envs.call("set_opponent", ["expert", "random"]))
    same(lambda envs: envs.envs[2].unwrapped.set_opponent(stateful))
    pair.play(12)
    same(lambda envs: envs.set_attr("np_random", [np.random.default_rng(i) for i in range(4)]))
    pair.play(12)
    same(lambda envs: [game.snapshot() for game in envs.get_attr("game")])
    for values in ("all", [1, 2, 3, 4]):
        same(lambda envs, v=values: (envs.set_attr("note", v), envs.get_attr("note")))
    refuse(ValueError, lambda envs: envs.set_attr("note", [1]))
    refuse(AttributeError, lambda envs: envs.get_attr("nothing"))

    refuse(ValueError, lambda envs: envs.reset(seed=[1, 2]))
    refuse(TypeError, lambda envs: envs.reset(seed=1.5))
    for seed in (-1, [-1, 0, 0, 0], ["0"] * 4):
        refuse(Error, lambda envs, seed=seed: envs.reset(seed=seed))
    for mask in ([True] * 4, np.ones(4, int), np.ones(3, bool), np.zeros(4, bool)):
        errors = (TypeError, ValueError, AssertionError)  # older Gymnasiums assert
        refuse(errors, lambda envs, mask=mask: envs.reset(options={"reset_mask": mask}))

    same(lambda envs: envs.reset(seed=[0, 1, 2, 3]))
    same(lambda envs: envs.call("reset", seed=9))
    same(lambda envs: envs.call("step", 0))
    same(lambda envs: envs.reset())
    for actions in ([], [-1] * 4, [rules.num_actions] * 4, [0.0] * 4, [None] * 4, [True] * 4):
        refuse(ValueError, lambda envs, actions=actions: envs.step(actions))
    if pair.legal_only:
        refuse(IllegalActionError, lambda envs: envs.step([5] * 4))
    pair.play(3)
    assert same(lambda envs: (envs.close(), envs.close(), envs.closed))[2]


@pytest.mark.parametrize("seed", [1, [1, 2, 3, 4]])
def test_a_truncated_match_restarts_and_its_action_is_ignored(seed):
    envs = vector(max_episode_steps=1)
    first, _ = envs.reset(seed=seed)
    assert envs.step([0] * 4)[3].all()
    observation, reward, done, truncated, _ = envs.step([None, -1, 0.5, 10**6])
    assert not (reward.any() or done.any() or truncated.any())
    assert (observation != first).any(axis=1).all()
    assert (envs.rules.decode(observation).phase == 0).all()


@pytest.mark.parametrize(("steps", "error"), [(0, ValueError), (-2, ValueError), (2.0, TypeError)])
def test_a_wrong_limit_is_named(steps, error):
    with pytest.raises(error, match="max_episode_steps"):
        vector(max_episode_steps=steps)


def test_a_wrong_autoreset_mode_is_named():
    with pytest.raises(ValueError, match=r"autoreset_mode.*'SameStep'.*not 'soon'"):
        vector(autoreset_mode="soon")


def test_what_torchrl_relies_on():
    """It reads the mode from the attribute, and makes tensors of one layout from every info."""
    envs = vector(autoreset_mode="SameStep")
    assert envs.autoreset_mode is envs.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP
    assert vector().metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP
    assert envs.observation_space.contains(np.zeros(envs.observation_space.shape, np.float32))

    def layout(info):
        return {name: (rows.shape, rows.dtype) for name, rows in info.items()}

    first, done = layout(envs.reset(seed=0)[1]), np.zeros(4, bool)
    assert all(dtype.kind in "bi" for _, dtype in first.values())
    while not done.any():
        observation, _, done, _, info = envs.step(envs.action_masks().argmax(1))
    assert (info.pop("_final_obs") == done).all() and (info.pop("_final_info") == done).all()
    last = info.pop("final_obs")
    assert [each is not None for each in last] == done.tolist()
    assert envs.single_observation_space.contains(last[done.argmax()])
    assert (last[done.argmax()] != observation[done.argmax()]).any()
    assert layout(info.pop("final_info")) == layout(info) == first


def test_matches_that_were_seeded_together_reset_apart():
    envs, options = vector(), {"reset_mask": SOME}
    first, _ = envs.reset(seed=1)
    assert envs.np_random_seed == (1,) * 4
    second, _ = envs.reset(options=options)
    assert ((first != second).any(axis=1) == SOME).all() and "reset_mask" in options
    third, _ = envs.reset(seed=[None, 5, None, None])
    alone = [make(PAY_ME).reset(seed=seed)[0] for seed in envs.np_random_seed]
    assert (third == alone).all() and len(set(envs.np_random_seed)) == 4
    assert (envs.reset(seed=1)[0] == first).all()


def test_what_is_refused_changes_no_match():
    envs = vector(on_illegal="raise", max_episode_steps=1)
    envs.reset(seed=[1, 2, 3, 4])
    envs.step([0] * 4)
    envs.reset(options={"reset_mask": SOME})
    twins = copy.deepcopy(envs), pickle.loads(pickle.dumps(envs))
    with pytest.raises(IllegalActionError, match="game 3"):
        envs.step([0, 0, 0, 5])
    with pytest.raises(Error):
        envs.reset(seed=[8, 8, 8, -1])
    after = envs.step([0] * 4)
    assert all(data_equivalence(after, twin.step([0] * 4), exact=True) for twin in twins)


def test_greedy_is_asked_for_many_matches_at_once_under_a_list_of_seeds(monkeypatch):
    rows, act = [], GreedyAgent.act

    def counting(self, observation, action_mask):
        rows.append(len(observation))
        return act(self, observation, action_mask)

    monkeypatch.setattr(GreedyAgent, "act", counting)
    envs = vector(RUMMY)
    envs.reset(seed=[7] * 4)
    for _ in range(4):
        envs.step(envs.action_masks().argmax(1))
    assert set(rows) == {4}
