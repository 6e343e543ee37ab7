"""`paynme quiz`: what one agent's moves lose on a frozen set of positions."""

import argparse
import contextlib
import json
import sys

from paynme_agents import costs, quiz
from paynme_agents.base import AGENT_KINDS
from paynme_agents.quiz._result import WORST
from paynme_cli import _consent, _flags
from paynme_env._registry import GAMES, game_name, rules_from_file
from paynme_env._util.checks import whole_number


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agent", metavar="AGENT", help=AGENT_KINDS)
    which = parser.add_mutually_exclusive_group()
    which.add_argument(
        "--game", type=game_name, choices=list(GAMES), help="its newest quiz; default: pay-me"
    )
    which.add_argument("--quiz", help="a name such as gin-quiz-1, or a file of further questions")
    _flags.add_rules_file(which, "the rules of a quiz")
    parser.add_argument("--questions", type=int, metavar="N", help="ask only the first N")
    parser.add_argument(
        "--worst", type=int, default=WORST, metavar="N", help="list the N costliest answers"
    )
    parser.add_argument("--name", help="what the table calls the agent")
    parser.add_argument(
        "--out", metavar="FILE", help="keep the answers there; the same command goes on from them"
    )
    _flags.add_seed(parser)
    _consent.add_yes(parser)
    _flags.add_json(parser)


def _quiz_for(arguments: argparse.Namespace) -> quiz.Quiz:
    if arguments.rules is None:
        return quiz.load(arguments.quiz or arguments.game or "pay-me")
    rules = rules_from_file(arguments.rules)
    if (asked := quiz.load(rules.game)).rules != rules:
        raise ValueError(
            f"a quiz is fixed, and none has the rules in {arguments.rules}: "
            f"give --game {rules.game} for the default rules"
        )
    return asked


def run(arguments: argparse.Namespace) -> None:
    asked, out = _quiz_for(arguments), arguments.out
    worst = whole_number("--worst", arguments.worst, 0, 10**9)

    def confirm(requests: int, tokens: float) -> None:
        is_given = arguments.yes or arguments.questions is not None
        is_agreed = is_given or requests <= _consent.FEW_REQUESTS
        _consent.ask(costs.in_words(requests, tokens), is_agreed, "--questions N")

    with contextlib.redirect_stdout(sys.stderr):  # whatever an agent prints is not a result
        run_of = arguments.agent, asked.sha256, arguments.seed
        if out is None and (out := _consent.kept_as("quiz-{}.jsonl", *run_of)):
            print(f"The answers are kept in {out}: the same command goes on, as does --out {out}.")
        result = quiz.take(
            arguments.agent,
            asked,
            arguments.questions,
            arguments.seed,
            name=arguments.name,
            out=out,
            progress=sys.stderr.isatty(),
            confirm=confirm,
        )
    print(json.dumps(result.to_dict(worst), indent=1) if arguments.json else result.report(worst))
