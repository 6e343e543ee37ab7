"""The games as OpenSpiel's: chance, views, resampling, its own tests and its algorithms."""

import copy
import dataclasses
import random
import subprocess
import sys
from collections import Counter

import numpy as np
import pyspiel
import pytest
from open_spiel.python import observation as observers
from open_spiel.python import rl_environment
from open_spiel.python.algorithms import (
    evaluate_bots,
    generate_playthrough,
    ismcts,
    mcts,
    outcome_sampling_mccfr,
    tabular_qlearner,
)
from open_spiel.python.bots.policy import PolicyBot
from open_spiel.python.policy import UniformRandomPolicy

from paynme_agents import arena, make_agent, open_spiel_agent
from paynme_env import (
    GAMES,
    Game,
    GinRules,
    IllegalActionError,
    PayMeRules,
    RummyRules,
    cards,
    open_spiel,
)
from support.positions import TABLES, every_table, name_of, pickled, play

DEALER = 53
ONE_ROUND = PayMeRules(rounds=(1,), max_turns=3)


def one_round(kind):
    wanted = {"rounds": (1,), "max_rounds": 1, "max_turns": 4}
    names = {field.name for field in dataclasses.fields(kind)}
    return kind(**{name: value for name, value in wanted.items() if name in names})


every_game = pytest.mark.parametrize("rules", [*map(one_round, GAMES.values())], ids=name_of)


def mirrored(rules, choose, seed=0, reward="margin"):
    """A `Game` and a state that is given the same cards, at each decision and at the end."""
    game, state = Game(rules, seed), open_spiel.load(rules, reward).new_initial_state()
    state.apply_action(DEALER + game.snapshot().dealer)
    while True:
        table = game.snapshot()
        if state.is_chance_node():
            for turn in range(1, rules.players + 1):
                for card in table.hands[(table.dealer + turn) % rules.players]:
                    state.apply_action(card)
            state.apply_action(table.pile[0])
        yield game, state
        if game.done:
            return
        action = choose(game)
        game.step(action)
        state.apply_action(action)
        if state.is_chance_node() and not game.round_done:
            state.apply_action(table.stock[0])


def mostly_greedy(rules, seed=0):
    greedy, rng = make_agent("greedy", rules), random.Random(seed)

    def choose(game):
        if rng.random() < 0.2:
            return rng.choice(game.legal_actions())
        return int(greedy.act(game.observe(game.player)[None], game.action_mask()[None])[0])

    return choose


def drawing_from(source):
    """Draws from the stock or the discards where it can, and discards at random."""
    rng = random.Random(0)

    def choose(game):
        legal = game.legal_actions()
        discards = [a for a in legal if game.rules.action_name(a).startswith("discard")]
        draw = game.rules.action_id(f"draw {source}")
        return rng.choice(discards) if discards else draw if draw in legal else legal[-1]

    return choose


def at_random(state, rng):
    state.apply_action(rng.choice(state.legal_actions()))


def dealt(rules, text):
    """Player 0 is the first to get its cards."""
    state = open_spiel.load(rules).new_initial_state()
    for outcome in [DEALER + rules.players - 1, *(cards.ids(name)[0] for name in text.split())]:
        state.apply_action(outcome)
    return state


def hand_in(state, player):
    seen = state.get_game().rules.decode(np.array(state.observation_tensor(player), np.int16))
    return tuple(cards.from_counts(seen.hand))


def resampled(state, player, seed):
    other = state.resample_from_infostate(player, random.Random(seed).random)
    assert other.information_state_string(player) == state.information_state_string(player)
    assert other.observation_tensor(player) == state.observation_tensor(player)
    assert (other.current_player(), other.returns()) == (state.current_player(), state.returns())
    assert len(other.history()) == len(state.history())
    return other


@pytest.mark.slow
@every_game
@pytest.mark.parametrize("reward", ["margin", "points", "win"])
def test_open_spiels_own_test_passes(rules, reward):
    game = open_spiel.load(rules, reward)
    pyspiel.random_sim_test(game, num_sims=1, serialize=True, verbose=False)
    assert game.utility_sum() == (None if reward == "points" else 0)


@pytest.mark.slow
@pytest.mark.parametrize(
    "rules",
    [PayMeRules(players=8, rounds=(2, 1), max_turns=1), RummyRules(4, max_rounds=2, max_turns=2)],
    ids=name_of,
)
def test_it_passes_with_more_seats_and_rounds(rules):
    pyspiel.random_sim_test(open_spiel.load(rules), num_sims=1, serialize=True, verbose=False)


@every_table
def test_a_match_is_the_same_as_in_game(rules):
    returns, moves = np.zeros(rules.players), -1
    for game, state in mirrored(rules, mostly_greedy(rules)):
        returns, moves = returns + game.rewards(), moves + 1
        seat = moves % rules.players
        assert state.legal_actions() == game.legal_actions()
        assert state.is_terminal() if game.done else state.current_player() == game.player
        assert state.observation_tensor(seat) == game.observe(seat).tolist()
        assert state.rewards() == pytest.approx(game.rewards())
    assert state.returns() == pytest.approx(returns, abs=1e-3)
    assert state.observation_string(1) == rules.describe(game.observe(1))
    for seat in range(rules.players):
        lines = state.information_state_string(seat).splitlines()
        assert lines[1:] == [str(event) for event in game.events(seat)]
    spiel = state.get_game()
    assert spiel.min_utility() <= min(returns) <= max(returns) <= spiel.max_utility()
    assert moves <= spiel.max_game_length()
    assert len(state.history()) - moves <= spiel.max_chance_nodes_in_history()


@every_game
@pytest.mark.parametrize("source", ["stock", "discard"])
def test_a_round_that_nobody_ends_is_within_the_length_and_can_be_resampled(rules, source):
    *_, (game, state) = mirrored(rules, drawing_from(source))
    assert len(game.history) <= state.get_game().max_game_length()
    assert resampled(state, 0, 0).is_terminal() and resampled(state, 1, 0).is_terminal()


def test_chance_picks_the_dealer_and_weighs_each_card_by_its_copies():
    state = open_spiel.load(PayMeRules(players=3)).new_initial_state()
    assert state.chance_outcomes() == [(DEALER + seat, 1 / 3) for seat in range(3)]
    state.apply_action(DEALER)
    state.apply_action(0)
    chances = dict(state.chance_outcomes())
    assert (chances[0], chances[1], chances[cards.JOKER]) == (1 / 107, 2 / 107, 4 / 107)


def test_any_unseen_card_can_be_drawn_from_a_clone():
    state = dealt(ONE_ROUND, "9H 9S KD 4C 6D QS 9D")
    state.apply_action(0)
    unseen = set(range(53)) - set(cards.ids("9H 9S KD 4C 6D QS 9D"))
    assert state.legal_actions() == sorted(unseen)
    for card in unseen:
        assert hand_in(state.child(card), 0) == tuple(sorted([card, *cards.ids("9H 9S KD")]))
    assert state.is_chance_node()


def test_a_reshuffled_stock_is_chance():
    rules = PayMeRules(rounds=(11,), reshuffles=1)
    for game, state in mirrored(rules, drawing_from("stock")):
        if rules.decode(game.observe(0)).reshuffles:
            stock = Counter(game.snapshot().stock)
            chances = {card: copies / stock.total() for card, copies in stock.items()}
            assert dict(state.child(0).chance_outcomes()) == chances
            return
    pytest.fail("there was no reshuffle")


def test_a_stock_that_was_turned_over_is_no_chance():
    rules, kinds = RummyRules(max_rounds=1, max_turns=20), []
    for game, state in mirrored(rules, drawing_from("stock")):
        if 0 in game.legal_actions():
            kinds.append(state.child(0).is_chance_node())
    assert kinds == [True] * 31 + [False] * 9


@pytest.mark.slow
@every_table
def test_resampling_keeps_what_a_seat_has_seen(rules):
    for step, (game, state) in enumerate(mirrored(rules, mostly_greedy(rules, 1), seed=1)):
        if step % 23 == 0 or game.round_done:
            resampled(state, step % rules.players, step)


@pytest.mark.slow
@every_game
def test_resampling_works_at_every_kind_of_node(rules):
    state, rng = open_spiel.load(rules).new_initial_state(), random.Random(0)
    while not state.is_terminal():
        resampled(state, rng.randrange(2), 0)
        at_random(state, rng)


@pytest.mark.parametrize(
    "rules",
    [
        PayMeRules(rounds=(11,), reshuffles=2),
        PayMeRules(players=4, rounds=(11,), reshuffles=2),
        RummyRules(players=3, max_rounds=1, max_turns=25),
    ],
    ids=name_of,
)
def test_resampling_fits_a_stock_that_was_refilled(rules):
    for step, (game, state) in enumerate(mirrored(rules, drawing_from("stock"))):
        if step % 37 == 0 or game.done:
            resampled(state, 1, step)


def test_resampling_owes_nothing_to_the_true_cards():
    one = dealt(ONE_ROUND, "9H 9S KD 4C 6D QS 9D")
    other = dealt(ONE_ROUND, "KD 9S 9H 5C 7D JS 9D")
    hands = []
    for seed in range(200):
        state = resampled(one, 0, seed)
        assert state.history() == resampled(other, 0, seed).history()
        hands.append(hand_in(state, 1))
    assert len(set(hands)) > 190
    assert set().union(*hands) == set(range(53)) - set(cards.ids("9H 9S KD 9D"))


def test_a_resampled_declarer_has_some_other_melded_hand():
    state = dealt(ONE_ROUND, "9H 9S KD 4C 6D QS 9D")
    for name in ("draw discard", "pay me KD"):
        state.apply_action(ONE_ROUND.action_id(name))
    hands = {hand_in(resampled(state, 1, seed), 0) for seed in range(20)}
    assert len(hands) > 5
    assert all(cards.ids("9D")[0] in hand for hand in hands)


def test_a_seat_that_took_the_card_at_the_wall_is_resampled_so_that_it_can_knock():
    rules = GinRules(max_rounds=1)
    greedy = make_agent("greedy", rules)

    def waits_for_the_wall(game):
        seen, mask = game.observe(game.player), game.action_mask()
        if rules.decode(seen).stock_size > 2 and mask[0]:
            return 0
        if mask[2:54].any():
            mask[54:] = 0
        best = int(greedy.act(seen[None], game.action_mask()[None])[0])
        return best if mask[best] else best - 52

    def at_the_wall():
        for seed in range(50):
            for game, state in mirrored(rules, waits_for_the_wall, seed):
                if not game.done and 54 <= game.legal_actions()[0] < 106:
                    return state, game.player

    state, knocker = at_the_wall()
    others = [resampled(state, 1 - knocker, seed) for seed in range(10)]
    assert all(54 <= other.legal_actions()[0] < 106 for other in others)
    assert len({hand_in(other, knocker) for other in others}) > 1


def test_a_round_that_ends_on_a_draw_can_be_resampled():
    rules = GinRules(max_rounds=1)

    def never_stalls(game):
        legal, taken = game.legal_actions(), rules.decode(game.observe(0)).taken
        return 1 if 1 in legal else next(action for action in legal if action != 2 + taken)

    *_, (game, state) = mirrored(rules, never_stalls)
    assert game.history[-1] == rules.action_id("draw discard")
    assert resampled(state, 0, 0).is_terminal() and resampled(state, 1, 0).is_terminal()


def serialized(state):
    text = pyspiel.serialize_game_and_state(state.get_game(), state)
    return pyspiel.deserialize_game_and_state(text)[1]


@pytest.mark.parametrize("clone", [lambda state: state.clone(), serialized, pickled, copy.deepcopy])
def test_a_copy_goes_on_by_itself(clone):
    rules, rng = PayMeRules(players=3, rounds=(2, 1), ace_high=True, max_turns=2), random.Random(0)
    state = open_spiel.load(rules, "win").new_initial_state()
    for _ in range(45):
        at_random(state, rng)
    before, other = str(state), clone(state)
    assert (other.get_game().rules, other.get_game().reward) == (rules, "win")
    assert other.information_state_string(1) == state.information_state_string(1)
    resampled(other, 0, 0)
    while not other.is_terminal():
        at_random(other, rng)
    assert str(state) == before != str(other)


@every_table
def test_a_games_name_loads_it(rules):
    assert pyspiel.load_game(str(open_spiel.load(rules))).rules == rules


def test_a_refused_action_says_why_and_changes_nothing():
    state = dealt(ONE_ROUND, "9H 9S")
    with pytest.raises(IllegalActionError, match="chance cannot give 9H"):
        state.apply_action(cards.ids("9H")[0])
    state = dealt(ONE_ROUND, "9H 9S KD 4C 6D QS 9D")
    before = str(state), state.history()
    with pytest.raises(IllegalActionError, match="you must draw first"):
        state.apply_action(ONE_ROUND.action_id("discard KD"))
    assert (str(state), state.history()) == before


def test_bad_arguments_are_named():
    game = open_spiel.load(ONE_ROUND)
    for call, message in [
        (lambda: open_spiel.load("gin"), "rules must be"),
        (lambda: open_spiel.load(ONE_ROUND, "fame"), "reward must be"),
        (lambda: pyspiel.load_game("paynme_pay_me(rounds=all)"), "rounds must be a list"),
        (lambda: observers.make_observation(game, None, {"x": 1}), "takes no parameters"),
        (lambda: game.new_initial_state().resample_from_infostate(2, random.random), "the player"),
        (lambda: open_spiel_agent("ismcts"), "make_bot must be"),
        (lambda: open_spiel_agent(lambda game, seed: None)(ONE_ROUND, 0), "a bot with `step`"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


def test_state_from_refuses_what_is_not_a_seats_history():
    game, spiel = (
        Game.from_deal(ONE_ROUND, ["9H 9S KD", "4C 6D QS"], "9D"),
        open_spiel.load(ONE_ROUND),
    )
    play(game, "draw discard", "discard KD", "draw discard", "discard QS")
    events, seen = game.events(0), game.observe(0)
    assert open_spiel.state_from(spiel, events, seen).legal_actions() == game.legal_actions()
    for arguments, message in [
        ((ONE_ROUND, events, seen), "must come from open_spiel.load"),
        ((spiel, "events", seen), "events must be"),
        ((open_spiel.load(TABLES[0]), events, seen), "the events are of"),
        ((spiel, events[1:], seen), "begin with the first deal"),
        ((spiel, events[:1] + events[2:], seen), "cannot come next"),
        ((spiel, events[:2] + events[3:], seen), "another seat's turn"),
        ((spiel, events + events, seen), "no deal is due"),
        ((spiel, events[:-2], seen), "do not lead to this observation"),
    ]:
        with pytest.raises(ValueError, match=message):
            open_spiel.state_from(*arguments)


@pytest.mark.slow
def test_a_program_that_loaded_a_game_exits_cleanly():
    program = "import paynme_env; paynme_env.open_spiel.load(paynme_env.PayMeRules())"
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (0, "")


@pytest.mark.slow
def test_without_open_spiel_only_load_fails_and_names_the_extra():
    program = (
        "import sys; sys.modules['pyspiel'] = None\n"
        "import paynme_agents, paynme_env\n"
        "paynme_env.open_spiel.load(paynme_env.PayMeRules())"
    )
    failed = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert 'this needs pyspiel: run pip install ".[open-spiel]"' in failed.stderr


def searcher(game, seed, simulations=4):
    rng = np.random.RandomState(seed)
    bot = ismcts.ISMCTSBot(
        game, mcts.RandomRolloutEvaluator(1, rng), 20, simulations, random_state=rng
    )
    bot.set_resampler(lambda state, player: state.resample_from_infostate(player, rng.uniform))
    return bot


@every_game
def test_ismcts_runs_as_it_is(rules):
    game, rng = open_spiel.load(rules), random.Random(0)
    state, bot = game.new_initial_state(), searcher(game, 0)
    bot.set_resampler(None)
    for _ in range(4):
        while state.is_chance_node():
            at_random(state, rng)
        if not state.is_terminal():
            action = bot.step(state)
            assert action in state.legal_actions()
            state.apply_action(action)


def test_ismcts_keeps_the_meld_in_its_last_turn():
    rules = PayMeRules(rounds=(1,), max_turns=1)
    state = dealt(rules, "4C 6D QS 9H 9S KD 9D")
    for action in (0, cards.ids("8C")[0], rules.action_id("discard QS"), 0, cards.ids("9C")[0]):
        state.apply_action(action)
    assert rules.action_name(searcher(state.get_game(), 0, 60).step(state)).endswith("KD")


@every_game
def test_outcome_sampling_runs_as_it_is(rules):
    solver = outcome_sampling_mccfr.OutcomeSamplingSolver(open_spiel.load(rules))
    for _ in range(3):
        solver.iteration()
    regrets = np.concatenate([regret for regret, _ in solver._infostates.values()])
    assert len(regrets) > 12
    assert np.isfinite(regrets).all()


@pytest.mark.parametrize(
    ("rules", "reward"),
    [(ONE_ROUND, "points"), (RummyRules(3, max_rounds=2, max_turns=2), "win")],
    ids=["one round", "paid for the win"],
)
def test_mcts_plays_a_game_that_pays_only_at_its_end(rules, reward):
    game, rng = open_spiel.load(rules, reward), np.random.RandomState(0)
    evaluator = mcts.RandomRolloutEvaluator(1, rng)
    bots = [mcts.MCTSBot(game, 2, 2, evaluator, random_state=rng)] * rules.players
    state = game.new_initial_state()
    returns = evaluate_bots.evaluate_bots(state, bots, rng)
    assert state.is_terminal() and returns == state.rewards()
    assert pyspiel.load_game(str(game)).get_type().reward_model == game.get_type().reward_model
    pyspiel.random_sim_test(game, num_sims=1, serialize=False, verbose=False)


def test_mcts_refuses_a_game_that_pays_after_each_round():
    with pytest.raises(ValueError, match="terminal rewards"):
        mcts.MCTSBot(open_spiel.load(PayMeRules(rounds=(1, 2))), 2, 2, None)


def test_what_a_game_lacks_is_refused_as_open_spiel_expects():
    state = dealt(ONE_ROUND, "4C 6D QS 9H 9S KD 9D")
    game = state.get_game()
    for call in (
        state.information_state_tensor,
        lambda: state.information_state_tensor(1),
        game.information_state_tensor_shape,
        game.information_state_tensor_size,
    ):
        with pytest.raises(pyspiel.SpielError, match="no information state tensor"):
            call()
    public = pyspiel.IIGObservationType(
        perfect_recall=False, private_info=pyspiel.PrivateInfoType.NONE
    )
    assert observers.make_observation(game, public) is None


def test_a_playthrough_is_written():
    game = open_spiel.load(ONE_ROUND)
    text = generate_playthrough.playthrough(str(game), None, seed=0)
    assert "IsTerminal() = True" in text and f'"{game.action_to_string(0, 0)}"' in text


def test_learners_in_an_rl_environment_are_paid_every_round():
    rules = PayMeRules(3, rounds=(1, 2), max_turns=2)
    env = rl_environment.Environment(open_spiel.load(rules, "points"))
    env.seed(0)
    learners = [tabular_qlearner.QLearner(seat, rules.num_actions) for seat in range(3)]
    step, paid = env.reset(), np.zeros(3)
    while not step.last():
        step = env.step([learners[step.current_player()].step(step).action])
        paid += step.rewards
    assert paid.any() and paid.tolist() == env.get_state.returns()
    assert env.observation_spec()["info_state"] == (rules.observation_size,)


def test_a_bot_in_the_arena_is_given_its_seats_position():
    rules = PayMeRules(players=3, rounds=(1, 2), max_turns=4)

    class Greedy:
        def __init__(self, game, seed):
            self.agent = make_agent("greedy", game.rules)

        def step(self, state):
            seen = np.array([state.observation_tensor(0)], np.int16)
            return self.agent.act(seen, np.array([state.legal_actions_mask(0)]))[0]

    def totals(agent):
        result = arena.play([agent, "greedy", "greedy"], rules, deals=2, luck=False)
        return [(row["win_rate"], row["margin"]) for row in result.to_dict()["agents"]]

    assert totals(open_spiel_agent(Greedy)) == totals("greedy")


@every_game
def test_a_policy_plays_in_the_arena(rules):
    def uniform(game, seed):
        return PolicyBot(0, np.random.RandomState(seed), UniformRandomPolicy(game))

    result = arena.play([open_spiel_agent(uniform), "greedy"], rules, deals=1, luck=False)
    assert "uniform" in result.to_dict()["agents"][0]["name"]
