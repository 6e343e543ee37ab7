"""What `paynme train`'s learner, teacher and opponents are told."""

import numpy as np
import pytest

from paynme_agents.seating import Lineup
from paynme_training import make_vec_env, train
from paynme_training._learner_env import LearnerEnv
from support.readers import Reader
from support.small import PAY_ME, every_game, tiny


def learner_env(rules, **changes):
    settings = tiny(rules, num_envs=2, batch_size=2, **changes)
    env = LearnerEnv(settings, settings._architecture.build(rules), "greedy")
    env.seed(0)
    return env


@pytest.mark.parametrize(("reward", "episode"), [("margin", "round"), ("win", "match")])
def test_it_reports_its_episodes_as_make_vec_env_does(reward, episode):
    ours = learner_env(PAY_ME, reward=reward)
    theirs = make_vec_env(PAY_ME, 2, reward=reward, episode=episode, features=True)
    ours.reset(), theirs.reset()
    episodes = 0
    for _ in range(40):
        actions = ours.action_masks().argmax(1)
        (*_, ended, infos), (shown, _, _, others) = ours.step(actions), theirs.step(actions)
        assert ["episode" in info for info in infos] == ended.tolist()
        for game in np.flatnonzero(ended):
            assert infos[game]["episode"] | {"t": 0} == others[game]["episode"] | {"t": 0}
            assert others[game]["terminal_observation"].shape == shown[game].shape
            episodes += 1
    assert episodes


@every_game
def test_a_teacher_is_told_the_moves_that_were_made(rules):
    env, teacher = learner_env(rules), Lineup(rules, 2, np.random.default_rng(0))
    teacher.start(np.arange(2), teacher.enter([Reader]))
    env.reset(teacher)
    reader = teacher.playing(0)[1]
    while not reader.finished:
        env.advice()
        actions = env.action_masks().argmax(1)
        env.step(actions)
    assert reader.finished[0][-1].result is not None
    assert {event.action for event in reader.finished[0] if event.seat == 0} >= {0}
    env.advice()
    env.step(env.action_masks().argmax(1))
    env.reset()
    assert not reader.open


def test_readers_teach_and_oppose_in_a_run(tmp_path):
    name = "support.readers:Reader"
    run = train(tiny(clone=name, opponent=(name,)), tmp_path / "run", progress=False)
    assert run.progress == 1
