"""Make a quiz: positions from several styles of play, with what each legal move loses.

    python tools/make_quiz.py GAME FILE.json.gz --seed N [--questions N]

FILE is saved as it grows, and the same command goes on from it. Other seeds give other matches, so
a set to train on shares none with a quiz in the package. Those have the seed 2,000,000,000.

Each match gives at most one question: the first of a few of its decisions, taken at random, in
which the move matters. No player's choice has a part in that. The values are then measured on
fresh deals, as many as the first look says that each move needs. They are kept whatever they show.

Another processor may round the champion's sums differently, and so give other questions.
"""

import argparse
import dataclasses
import itertools
import math
from functools import partial
from pathlib import Path

import numpy as np

import styles
from paynme_agents import make_agent, quiz
from paynme_agents._core.seats import Player, Table
from paynme_agents._core.simulator import is_shuffled
from paynme_agents._judge import Judge
from paynme_agents.expert import ExpertAgent
from paynme_agents.holding import HoldingAgent
from paynme_agents.playouts import Decision
from paynme_agents.quiz._questions import DRAWS, GOING_OUT, SUFFIX, kind_of
from paynme_agents.registry import built_in_agents, identify
from paynme_env import GAMES, BatchEnv, Game
from paynme_env._core.engine import WAIT
from paynme_env._registry import game_name
from paynme_env._util.checks import MAX_SEED, whole_number
from paynme_env._util.files import check_writable

PLAYERS = ("greedy", "expert", "champion-v1")  # and the judge
STYLES = {
    "pay-me": {
        "waiter": partial(ExpertAgent, wait=2),
        "wild spender": partial(ExpertAgent, save_wilds=False),
    },
    "rummy": {
        "early melder": styles.early_melder,
        "long holder": styles.long_holder,
        "holder": HoldingAgent,
    },
    "gin": {
        "early knocker": styles.early_knocker,
        "undercutter": styles.undercutter,
        "gin seeker": styles.gin_seeker,
    },
}
MATCHES, TRIES = 64, 6  # played at once; the decisions of each that may be looked at
DRAWS_KEPT = 0.5  # since a draw has a clear answer far more often than a discard has
TURNS = 2  # that each seat has in a play-out, before the critic judges a round that is not over
LONG_TURNS = 25  # if a move goes out: that one is exact, so the critic's errors would not cancel
LEAST_LEAD = 0.25  # of the best move over every other, in points
LOOKS = {32: 4.0, 128: 3.0, 384: 2.5}  # by the deals so far: the standard errors of a sure lead
FRESH = (96, 256, 640, 1536)  # the numbers of deals that may value a move
PARTS = 5  # the standard error that is wanted of a loss is one part in so many


class Noted(Table):
    """Matches among players who are drawn at random, with every move noted."""

    def __init__(self, rules, judge, rng):
        super().__init__(BatchEnv(rules, MATCHES))
        self.seeds, self.moves = rng.integers(MAX_SEED, size=MATCHES), []
        self.env.reset(self.seeds)
        agents = {name: name for name in (*PLAYERS, judge)} | STYLES[rules.game]
        self.names = rng.choice(list(agents), (MATCHES, rules.players))
        for name, agent in agents.items():
            self.seat(self.everyone, Player(make_agent(agent, rules)), self.names == name)
        self.play()

    def after_step(self, step, actions):
        self.moves.append((actions, (step.action_mask.sum(axis=1) > 1) & ~step.done))

    def decisions(self, match, rng):
        """Some of a match's positions with a choice."""
        made = [(actions[match], has_choice[match]) for actions, has_choice in self.moves]
        made = [made[0], *(pair for pair in made if pair[0] != WAIT)]  # the first step only shows
        actions, has_choice = zip(*made, strict=True)
        for count in rng.permutation(np.flatnonzero(has_choice))[:TRIES]:
            game = Game(self.env.rules, int(self.seeds[match]))
            for action in actions[1 : count + 1]:
                game.step(int(action))
            yield game


class Look:
    """One sample of deals for a position, made from what its player sees and nothing else."""

    def __init__(self, champion, game, rng):
        self.row, self.pile = game.observe(game.player), game.snapshot().pile
        self.judge, self.batches = Judge(champion, seed=int(rng.integers(2**62))), 0
        self.turns = LONG_TURNS if kind_of(game) == GOING_OUT else TURNS

    def worths(self, moves, deals):
        """(deals, moves), in points. Each call has new deals, which the moves share."""
        judge, self.batches = self.judge, self.batches + 1
        dealt = judge.deals(self.row, deals, self.batches)
        if dealt is not None and is_shuffled(dealt):
            return 100 * judge.worths(dealt, np.array(moves), self.turns)
        # After a declaration, or with the stock's order known, as the coach plays those out.
        decision = Decision(judge.agent.rules, self.row, moves, self.pile)
        seed = judge.seed + self.batches
        played = decision.play_out(moves, deals, seed, True, judge.agent.policy, to_rank=True)
        return 100 * played.win_chances


def behind(worths, best):
    """Each move's mean loss against the one in that column, and its standard error."""
    losses = worths[:, best, None] - worths
    return losses.mean(axis=0), losses.std(axis=0, ddof=1) / math.sqrt(len(losses))


def chosen(look, legal):
    """If one move clearly leads: the deals that each move needs, with that move first."""
    moves, worths, needs = np.array(legal), np.empty((0, len(legal))), {}
    for deals, sure in LOOKS.items():
        worths = np.vstack([worths, look.worths(moves.tolist(), deals - len(worths))])
        losses, errors = behind(worths, best := worths.mean(axis=0).argmax())
        wanted = deals * (PARTS * errors / np.maximum(LEAST_LEAD, losses - errors)) ** 2
        fresh = [min(FRESH, key=lambda count: abs(count - own)) for own in wanted]
        needs |= dict(zip(moves.tolist(), fresh, strict=True))
        close = losses < np.maximum(LEAST_LEAD, sure * errors)  # as the best move itself is
        if close.sum() == 1:
            del needs[moves[best]]
            return {int(moves[best]): max(needs.values())} | needs
        last_errors = errors * math.sqrt(deals / max(LOOKS))
        hopeless = losses + errors / 2 < np.maximum(LEAST_LEAD, min(LOOKS.values()) * last_errors)
        if hopeless.sum() > 1:
            break
        moves, worths = moves[close], worths[:, close]
    return None


def valued(look, needs):
    """By move, its loss and the standard error of that, the best first."""
    figures, moves, worths = {}, list(needs), np.empty((0, len(needs)))
    for deals in sorted(set(needs.values())):
        stays = [needs[move] >= deals for move in moves]
        moves, worths = np.array(moves)[stays].tolist(), worths[:, stays]
        worths = np.vstack([worths, look.worths(moves, deals - len(worths))])
        figures |= dict(zip(moves, zip(*behind(worths, 0), strict=True), strict=True))
    order = sorted(figures, key=lambda move: figures[move][0])
    least, error = figures[order[0]]  # these are 0, unless the fresh deals prefer another move
    return {order[0]: (0.0, 0.0)} | {
        move: (figures[move][0] - least, math.hypot(figures[move][1], error)) for move in order[1:]
    }


def question_at(champion, game, players, rng):
    if (kind := kind_of(game)) == DRAWS and rng.random() > DRAWS_KEPT:
        return None
    if (needs := chosen(Look(champion, game, rng), game.legal_actions())) is None:
        return None
    figures, name = valued(Look(champion, game, rng), needs), game.rules.action_name
    losses, errors = (
        {name(move): round(float(pair[place]), 2) for move, pair in figures.items()}
        for place in (0, 1)
    )
    return quiz.Question(game.record(players), kind, losses, errors)


def longer(made, most):
    """With the questions of the next matches that are played at once, up to `most` in all."""
    rules, questions, (batch, first) = made.rules, [*made.questions], divmod(made.matches, MATCHES)
    champion = make_agent(made.judge, rules)
    table = Noted(rules, made.judge, np.random.default_rng([made.seed, 0, batch]))
    for match in range(first, MATCHES):
        rng = np.random.default_rng([made.seed, 1, batch * MATCHES + match])
        players = table.names[match].tolist()
        found = (question_at(champion, game, players, rng) for game in table.decisions(match, rng))
        questions += itertools.islice(filter(None, found), 1)
        if len(questions) == most:
            break
    searched = batch * MATCHES + match + 1
    return dataclasses.replace(made, questions=questions, built_in={}, matches=searched)


def with_built_in(made):
    """With the answers of each newest built-in agent. Those that it has are not asked again."""
    names = [identify(agent, made.rules).full_name for agent in built_in_agents(made.rules)]
    answers = {
        name: made.built_in.get(name) or [answer.move for answer in quiz.take(name, made).answers]
        for name in names
    }
    return dataclasses.replace(made, built_in=answers)


def make(game, path, seed, questions):
    rules, name = GAMES[game](), path.name.removesuffix(SUFFIX)
    check_writable(path)
    made = quiz.Quiz(name, rules, identify("champion", rules).full_name, seed, [])
    if path.exists():
        made = quiz.load(path)
        if (made.rules, made.seed) != (rules, seed):
            raise ValueError(f"{path} holds a quiz of {made.rules.title} with the seed {made.seed}")
    while len(made.questions) < questions:
        made = longer(made, questions)
        if made.questions:
            made.save(path)
        print(f"{len(made.questions):,} questions from {made.matches:,} matches", flush=True)
    with_built_in(made).save(path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("game", type=game_name, choices=list(GAMES))
    parser.add_argument("file", type=Path)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--questions", type=int, default=1000)
    given = parser.parse_args()
    try:
        seed = whole_number("--seed", given.seed, 0, MAX_SEED)
        make(given.game, given.file, seed, whole_number("--questions", given.questions, 1, 100_000))
    except (ValueError, OSError) as error:
        parser.error(str(error))
