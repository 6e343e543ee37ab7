"""`BatchEnv`: the same games as `Game`, in arrays that are the caller's."""

import multiprocessing

import numpy as np
import pytest

from paynme_agents import make_agent
from paynme_env import BatchEnv, Game, IllegalActionError, PayMeRules, RummyRules
from paynme_env.rules import compiled
from support.positions import (
    after,
    every_game,
    every_table,
    every_way_to_copy,
    games_that_begin_with_a_draw,
    name_of,
)


def same(first, second):
    return all(np.array_equal(a, b) for a, b in zip(first, second, strict=True))


def mixed_actions(env, step, greedy, rng, noise=0.3):
    advised = greedy.act(step.observation, step.action_mask)
    return np.where(rng.random(env.num_envs) < noise, env.random_actions(rng), advised)


def run(env, steps, seed=0):
    rng = np.random.default_rng(seed)
    for _ in range(steps):
        step = env.step(env.random_actions(rng))
    return step


def started(rules, count=4, **options):
    env = BatchEnv(rules, count, **options)
    return env, env.reset(seed=0)


@pytest.mark.slow
@every_table
@pytest.mark.parametrize(("threads", "reward"), [(1, "margin"), (2, "points"), (9, "win")])
def test_each_game_plays_as_game_does_and_restarts(rules, threads, reward):
    env, seeds = BatchEnv(rules, 5, reward, threads), [3, 0, 2**63 - 1, 77, 3]
    step, games = env.reset(seed=seeds), [Game(rules, seed) for seed in seeds]
    rng, greedy = np.random.default_rng(threads), make_agent("greedy", rules, seed=0)
    restarts, actions = 0, np.zeros(5, int)
    while restarts < 4:
        seats = rng.integers(rules.players, size=5)
        views = env.observe(seats)
        for i, game in enumerate(games):
            moved, mask = actions[i] >= 0, game.action_mask()
            mask[0] |= game.done
            expected = (game.observe(game.player), mask, game.player, game.rewards(reward) * moved)
            expected += (game.scores, game.round_done and moved, game.done, game.seed)
            assert same([field[i] for field in step], expected)
            assert np.array_equal(views[i], game.observe(seats[i]))
        actions = np.where(rng.random(5) < 0.1, -1, mixed_actions(env, step, greedy, rng))
        step = env.step(actions)
        for i in np.flatnonzero(actions >= 0):
            if games[i].done:
                assert step.seed[i] != games[i].seed
                games[i], restarts = Game(rules, step.seed[i]), restarts + 1
            else:
                games[i].step(actions[i])


@pytest.mark.slow
@every_game
def test_a_seed_fixes_everything_whatever_the_threads(rules):
    ends = [run(started(rules, 37, threads=threads)[0], 900) for threads in (1, 1, 4)]
    assert same(ends[0], ends[1]) and same(ends[0], ends[2])
    assert len({*ends[0].seed, *BatchEnv(rules, 37).reset(seed=1).seed}) == 74
    assert BatchEnv(rules, 1).reset().seed != BatchEnv(rules, 1).reset().seed


@every_game
def test_threads_share_out_more_parts_than_there_are_threads(rules):
    one, two = (started(rules, 5200, threads=threads)[0] for threads in (1, 2))
    actions = np.ones(5200, int)
    actions[[4100, 5199]] = 2
    with pytest.raises(IllegalActionError, match="game 4100:"):
        two.step(actions)
    assert same(run(one, 30), run(two, 30))


@every_table
@pytest.mark.parametrize("reward", ["margin", "points", "win"])
def test_a_matchs_rewards_add_up_to_its_result(rules, reward):
    env, step = started(rules, 32, reward=reward)
    greedy, paid = make_agent("greedy", rules, seed=0), 0
    while not step.done.all():
        step = env.step(np.where(step.done, -1, greedy.act(step.observation, step.action_mask)))
        assert not step.rewards[~(step.done if reward == "win" else step.round_done)].any()
        paid += step.rewards
    points = step.scores * {"pay-me": -1, "rummy": 1, "gin": 1}[rules.game]
    won = points == points.max(axis=1, keepdims=True)
    winners, others = won.sum(axis=1, keepdims=True), points.sum(axis=1, keepdims=True) - points
    share = np.where(won, 1 / winners, -1 / np.maximum(1, rules.players - winners))
    expected = {
        "points": points,
        "margin": points - others / (rules.players - 1),
        "win": share * (winners < rules.players),
    }
    assert paid == pytest.approx(expected[reward], abs=1e-3)


RANDOM_MATCHES = [
    (PayMeRules(), 1000),
    *((PayMeRules(players=players, rounds=(1, 11), max_turns=9), 500) for players in range(2, 9)),
    (PayMeRules(players=8), 100),
    (PayMeRules(players=8, rounds=(11,), jokers_per_deck=4, reshuffles=1), 1000),
    (PayMeRules(rounds=(11, 9), jokers_per_deck=0, reshuffles=3, lay_offs=False), 1500),
    (PayMeRules(players=4, rounds=(2,), ace_high=True, jokers_per_deck=4), 1500),
    (PayMeRules(players=5, rounds=(1,), wild_as_natural=False, reshuffles=32767), 1400),
    (RummyRules(), 16),
    (RummyRules(players=6), 16),
    *((RummyRules(players=players, max_rounds=1), 800) for players in range(2, 7)),
    *(
        (RummyRules(players, target=20, max_turns=10, max_rounds=3), 1200)
        for players in range(2, 7)
    ),
]


def all_cards(env, step):
    """Each game's counts of the cards in the hands, on the table, in the pile and in the stock."""
    rules, count = env.rules, env.num_envs
    seats = (rules.decode(env.observe(np.full(count, seat))) for seat in range(rules.players))
    total, seen = sum(view.hand for view in seats), rules.decode(step.observation)
    total += sum(np.minimum(seen[name], 1) for name in ("runs", "sets") if name in seen)
    for name in ("stock", "pile"):
        held = env._states[name]
        games, places = np.nonzero(np.arange(held.shape[1]) < seen[f"{name}_size"][:, None])
        total += np.bincount(53 * games + held[games, places], minlength=53 * count).reshape(-1, 53)
    return total


def test_there_are_ten_thousand_random_matches_of_each_game():
    for game in ("pay-me", "rummy"):
        assert sum(count for rules, count in RANDOM_MATCHES if rules.game == game) >= 10_000


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rules", "count"), RANDOM_MATCHES, ids=[name_of(rules) for rules, _ in RANDOM_MATCHES]
)
def test_random_matches_end_with_every_card_and_always_have_a_legal_action(rules, count):
    env, step = started(rules, count)
    rng, deck = np.random.default_rng(0), np.bincount(rules.deck, minlength=53)
    rounds = rules.to_dict().get("max_rounds") or len(rules.rounds)
    for steps in range(rounds * rules.players * (2 * rules.max_turns + 14)):
        step = env.step(np.where(step.done, -1, env.random_actions(rng)))  # raises if illegal
        compiled(rules).layout.checked(step.observation)  # raises if out of bounds
        if steps % 61 == 0 or step.done.all():  # a lost card would stay lost until the next deal
            assert (all_cards(env, step) == deck).all()
        if step.done.all():
            return
    pytest.fail("a match went on past the limits of the rules")


@every_game
def test_returned_arrays_stay_the_callers(rules):
    env, step = started(rules)
    twin, _ = started(rules)
    rng, kept = np.random.default_rng(0), []
    for turn in range(12):
        # Whole arrays, or only a view or a buffer of them.
        hold = [lambda a: a, lambda a: a[1:], lambda a: np.asarray(memoryview(a))][turn % 3]
        kept += [(hold(array), hold(array).copy()) for array in (*step, env.observe([0] * 4))]
        actions = env.random_actions(rng)
        for array in (*env.step([-1] * 4), *twin.step(actions)):
            array[...] = 1
        step = env.step(actions)
    assert all(np.array_equal(*pair) for pair in kept)
    assert same(env.step([-1] * 4), twin.step([-1] * 4))


@pytest.mark.slow
@every_game
@every_way_to_copy
def test_a_copy_in_mid_game_goes_on_identically(rules, clone):
    env, _ = started(rules, threads=2)
    run(env, 25)
    other = clone(env)
    assert same(run(env, 400), run(other, 400))


@every_game
def test_reset_goes_on_from_copies_of_games(rules):
    games = [after(rules, steps) for steps in (0, 7, 10**6)]
    env, before = BatchEnv(rules, 3), [game.snapshot() for game in games]
    step = env.reset(games=games)
    assert np.array_equal(step.observation, [game.observe(game.player) for game in games])
    assert (step.done.tolist(), step.rewards.any()) == ([False, False, True], False)
    assert [env.game(i).snapshot() for i in range(3)] == before
    run(env, 5)
    assert [game.snapshot() for game in games] == before


@every_game
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_threaded_environment_works_after_a_fork(rules):
    env, _ = started(rules, threads=2)
    run(env, 5)
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    child = context.Process(target=lambda: theirs.send(run(env, 20)), daemon=True)
    child.start()
    assert ours.poll(60) and same(ours.recv(), run(env, 20))
    child.join()


@games_that_begin_with_a_draw
@pytest.mark.parametrize("dtype", ["i1", "u1", "i4", ">i8", "u8"])
def test_actions_may_be_any_integers_strided_or_read_only(rules, dtype):
    actions = np.array([0, 9, 1, 9, 1, 9, 0, 9], dtype)[::2]
    actions.flags.writeable = False
    assert same(started(rules)[0].step(actions), started(rules)[0].step([0, 1, 1, 0]))


@games_that_begin_with_a_draw
@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(
    ("actions", "error", "message"),
    [
        ([0, 0, 0, 2], IllegalActionError, "game 3: `discard AS` is not legal: you must draw"),
        ([0, -2, 0, 0], IllegalActionError, "game 1: there is no action -2"),
        ([0, 0, 2**40, 0], IllegalActionError, "game 2: there is no action"),
        (np.full(4, 2**64 - 1, "u8"), IllegalActionError, "game 0: there is no action"),
        ([0, 0, 0], ValueError, "shape"),
        ([[0]] * 4, ValueError, "shape"),
        (0, ValueError, "shape"),
        ([0.0] * 4, ValueError, "integers"),
        ([False] * 4, ValueError, "integers"),
        (["draw stock"] * 4, ValueError, "integers"),
        (None, ValueError, "integers"),
    ],
)
def test_bad_actions_leave_every_game_unchanged(rules, threads, actions, error, message):
    env, step = started(rules, threads=threads)
    with pytest.raises(error, match=message):
        env.step(actions)
    assert same(env.step([-1] * 4), step)


@every_game
def test_a_finished_game_allows_the_restart_alone(rules):
    env = BatchEnv(rules, 1)
    assert env.reset(games=[after(rules, 10**6)]).action_mask.nonzero()[1].tolist() == [0]
    with pytest.raises(IllegalActionError, match="the match is over"):
        env.step([1])


@every_game
@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda env: BatchEnv("rummy"), "rules must be"),
        (lambda env: BatchEnv(env.rules, 0), "num_envs"),
        (lambda env: BatchEnv(env.rules, 10**12), "num_envs"),
        (lambda env: BatchEnv(env.rules, reward="score"), "margin, points, win"),
        (lambda env: BatchEnv(env.rules, threads=0), "threads"),
        (lambda env: env.reset(seed=-1), "seed"),
        (lambda env: env.reset(seed=1.5), "seed"),
        (lambda env: env.reset(seed=[1, 2]), "shape"),
        (lambda env: env.reset(seed=[1, 2, 3, -4]), "game 3: the seed"),
        (lambda env: env.reset(games=[Game(env.rules)]), "4 games"),
        (lambda env: env.reset(games=[Game(PayMeRules(players=5))] * 4), "game 0"),
        (lambda env: env.reset(seed=0, games=[Game(env.rules)] * 4), "alone"),
        (lambda env: env.reset(observation=[0]), "shape"),
        (lambda env: env.observe([0, 1, 2, 0]), "game 2: the seat"),
        (lambda env: env.observe([0, -1, 0, 0]), "game 1: the seat"),
        (lambda env: env.observe(0), "shape"),
        (lambda env: env.game(4), "index"),
        (lambda env: env.random_actions(0), "Generator"),
    ],
)
def test_other_bad_input_is_named_and_changes_nothing(rules, call, message):
    env, step = started(rules)
    with pytest.raises(ValueError, match=message):
        call(env)
    assert same(env.step([-1] * 4), step)


def test_a_step_needs_a_reset_first():
    with pytest.raises(RuntimeError, match="reset"):
        BatchEnv(PayMeRules(), 1).step([0])
