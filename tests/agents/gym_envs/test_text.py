"""The text environments: their prompts, their rewards, and what a bad answer costs."""

import copy
import pickle
import random
import runpy

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env

from paynme_agents import make_agent, text_agent
from paynme_agents.advice import advise
from paynme_agents.gym_envs import TextEnv
from paynme_agents.text._agent import prompt
from paynme_env import Game, IllegalActionError
from support.chat_server import legal_moves
from support.paths import ROOT

SHORT = {
    "PayMe": {"rounds": (1, 2), "max_turns": 3},
    "Rummy": {"max_rounds": 2, "max_turns": 3},
    "Gin": {"max_rounds": 2, "ranks": 4, "suits": 3, "cards_dealt": 3},
}
HOUSE_RULES = [
    {"game": "pay-me", "rounds": (1, 1, 2), "players": 3, "max_turns": 2, "joker_cost": 50},
    {"game": "three-thirteen", "rounds": (2, 1), "max_turns": 2},
    {"game": "rummy", "max_rounds": 3, "max_turns": 2, "target": 1},
    {"game": "rummy", "max_rounds": 2, "max_turns": 4, "players": 3, "winner_collects": True},
    {"game": "gin", "max_rounds": 4, "ranks": 5, "suits": 2, "cards_dealt": 3, "gin_bonus": 100},
]
every_id = pytest.mark.parametrize("name", SHORT)


def make(name="PayMe", **options):
    return gymnasium.make(f"paynme_agents:paynme/{name}Text-v0", **SHORT[name] | options)


def played(env, info, choose):
    """Each step to the end of the episode."""
    steps = []
    while info["legal_moves"]:
        steps.append(env.step(f"Let me see. Move: {choose(info['legal_moves'])}"))
        info = steps[-1][4]
    return steps


@pytest.mark.slow
@every_id
def test_gymnasium_accepts_it(name):
    check_env(make(name).unwrapped, skip_render_check=name != "PayMe")


@pytest.mark.slow
@every_id
@pytest.mark.parametrize("episode", ["match", "round"])
def test_it_is_the_same_match_as_in_numbers_with_the_prompts_of_a_text_agent(name, episode):
    env, rng = make(name, episode=episode, opponent="random"), random.Random(0)
    plain = gymnasium.make(f"paynme/{name}-v0", opponent="random", **SHORT[name]).unwrapped
    for seed in range(4):
        (text, info), _ = env.reset(seed=seed), plain.reset(seed=seed)
        paid = expected = 0
        while not plain.game.done:
            legal = plain.game.legal_actions()
            move = rng.choice(legal)
            if len(legal) > 1:
                if not info["legal_moves"]:
                    text, info = env.reset()
                assert env.unwrapped.game.snapshot() == plain.game.snapshot()
                assert legal_moves(text) == info["legal_moves"]
                assert plain.rules.describe(plain.game.observe(plain.seat)) in text
                text, reward, _, _, info = env.step(plain.rules.action_name(move))
                paid += reward
            expected += plain.step(move)[1]
        assert paid == expected


def test_the_history_is_all_that_the_seat_has_seen():
    env = make(opponent="greedy")
    text, info = env.reset(seed=3)
    seat, rules = info["seat"], env.unwrapped.rules
    game, greedy = Game(rules, env.unwrapped.game.seed), make_agent("greedy", rules)
    while not game.done:
        move = greedy.act(game.observe(game.player)[None], game.action_mask()[None])[0]
        if game.player == seat and len(game.legal_actions()) > 1:
            assert text == prompt(
                rules, game.events(seat), game.observe(seat), game.legal_actions()
            )
            text, *_, info = env.step(rules.action_name(move))
        game.step(move)
    assert text == prompt(rules, game.events(seat), game.observe(seat), [])
    assert info["scores"].tolist() == list(game.scores) and info["round_done"]


def test_a_bad_answer_is_explained_and_the_last_one_forfeits():
    env = make(rounds=(1,), retries=2, illegal_penalty=0.5)
    first, info = env.reset(seed=0)
    for answer, problem in (("é\ud83d\0", "no move can be read"), ("pay me", "not legal")):
        text, reward, over, _, told = env.step(answer)
        assert (reward, over, told["illegal"], told["move"]) == (-0.5, False, True, "")
        assert problem in told["problem"] and told["problem"] in text
        assert told["legal_moves"] == info["legal_moves"] and text in env.observation_space
    _, reward, over, cut, told = env.step("")
    assert (reward, over, cut, told["forfeited"]) == (-0.5 - 3 * 15 - 1, True, False, True)
    with pytest.raises(IllegalActionError, match="call reset"):
        env.step(info["legal_moves"][0])
    assert env.reset(seed=0)[0] == first


def test_the_tries_are_for_each_move():
    env = make()
    _, info = env.reset(seed=0)
    while info["legal_moves"]:
        env.step("hmm")
        text, *_, info = env.step(info["legal_moves"][0])
        assert "You answered" not in text and not info["forfeited"]


def test_the_last_try_can_play_at_random_or_raise():
    env = make(on_illegal="random", retries=0)
    _, info = env.reset(seed=0)
    assert env.step("hmm")[4]["move"] in info["legal_moves"]
    env = make(on_illegal="raise", retries=0)
    env.reset(seed=0)
    with pytest.raises(IllegalActionError, match="no move can be read"):
        env.step("hmm")
    assert env.step(info["legal_moves"][0])[4]["move"] == info["legal_moves"][0]


@pytest.mark.slow
@pytest.mark.parametrize("rules", HOUSE_RULES, ids=lambda rules: rules["game"])
@pytest.mark.parametrize(
    ("reward", "episode"),
    [("win", "match"), *((r, e) for r in ("margin", "points") for e in ("match", "round"))],
)
def test_a_forfeit_is_worse_than_playing_on_and_no_cheaper_for_being_early(rules, reward, episode):
    env, rng = TextEnv(reward=reward, episode=episode, retries=0, **rules), random.Random(0)
    for seed in range(2):
        _, info = env.reset(seed=seed)
        paid, forfeits = 0, []
        while info["legal_moves"]:
            forfeits.append(paid + copy.deepcopy(env).step("")[1])
            _, gain, _, _, info = env.step(rng.choice(info["legal_moves"]))
            paid += gain
        assert max(forfeits) <= paid - 1 + 1e-3
        assert forfeits == sorted(forfeits)


@pytest.mark.slow
def test_the_coach_pays_what_a_move_loses_and_a_forfeit_costs_more():
    env = TextEnv(reward="coach", rounds=(1,), retries=0, coach_deals=64)
    env.reset(seed=1)
    env.step("draw stock")
    moves = advise(env.rules, env.game.observe(env.seat), deals=64)
    paid = [copy.deepcopy(env).step(move.name)[1] for move in moves]
    assert paid == pytest.approx([min(0, move.points - moves[0].points) for move in moves])
    assert min(paid) < 0
    forfeit = copy.deepcopy(env).step("")[1]
    steps = played(env, {"legal_moves": [moves[-1].name]}, lambda legal: legal[0])
    assert forfeit < sum(step[1] for step in steps) < 0


@every_id
def test_one_seed_gives_the_same_deals_whatever_is_answered(name):
    def second_deal(choose):
        env = make(name, **{"reshuffles": 2} if name == "PayMe" else {})
        text = played(env, env.reset(seed=5)[1], choose)[-1][0]
        return [line for line in text.splitlines() if "dealt, you got" in line]

    assert second_deal(min) == second_deal(max) != []


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_by_itself(duplicate):
    env = make(opponent="random")
    _, info = env.reset(seed=2)
    while not info["round_done"]:
        info = env.step(info["legal_moves"][0])[4]
    env.step("hmm")
    other = duplicate(env)
    ours, theirs = ([step[:3] for step in played(each, info, min)] for each in (env, other))
    assert ours == theirs and env.reset()[0] == other.reset()[0]


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["sync", "async"])
def test_a_vector_of_them_shows_each_its_own_prompt(mode):
    envs = gymnasium.make_vec("paynme/PayMeText-v0", 2, mode, **SHORT["PayMe"])
    envs, single = gymnasium.wrappers.vector.RecordEpisodeStatistics(envs), make()
    prompts, _ = envs.reset(seed=[7, 7])
    assert prompts == (single.reset(seed=7)[0],) * 2
    prompts, *_ = envs.step(["draw stock", "♥?"])
    assert prompts[0] == single.step("draw stock")[0] and '"♥?"' in prompts[1]
    _, _, over, _, info = envs.step(["", ""])
    assert over.tolist() == info["forfeited"].tolist() == [False, True]
    envs.close()


def test_a_model_can_be_the_opponent():
    env = make(opponent=text_agent(lambda text: legal_moves(text)[0]))
    assert played(env, env.reset(seed=0)[1], min)[-1][2]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"reward": "luck"}, "margin, points, win, coach"),
        ({"on_illegal": "skip"}, "end, random, raise"),
        ({"features": True}, "no solver features"),
        ({"retries": -1}, "retries must be from 0"),
        ({"forfeit_penalty": float("nan")}, "forfeit_penalty must be"),
        ({"episode": "round", "reward": "win"}, "needs episode='match'"),
    ],
)
def test_a_wrong_option_is_named(options, words):
    with pytest.raises(ValueError, match=words):
        TextEnv(**options)


def test_an_action_is_text_and_needs_a_match():
    env = TextEnv()
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step("draw stock")
    env.reset()
    with pytest.raises(ValueError, match="text of an answer"):
        env.step(0)


@pytest.mark.slow
def test_the_example_marks_the_answers_to_its_own_positions():
    example = runpy.run_path(str(ROOT / "training" / "examples" / "text_grpo.py"))
    (row,) = example["positions"](1, seed=0)
    answers = [f" {move}\nmore words" for move in legal_moves(row["prompt"])] + [" I resign"]
    columns = {name: [value] * len(answers) for name, value in row.items()}
    *legal, nonsense = example["coach"](completions=answers, **columns)
    assert max(legal) == 0 and nonsense < min(legal)
