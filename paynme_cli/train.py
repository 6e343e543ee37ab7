"""`paynme train`: a flag for every setting, over those of a TOML file."""

import argparse
import contextlib
import json
import os
import sys
from collections.abc import Sequence
from typing import Any

import paynme_training
from paynme_agents import arena, costs
from paynme_agents.registry import is_code, is_language_model
from paynme_cli import _consent, _flags
from paynme_cli._terminal import command_line
from paynme_training.seeds import MOST_SEEDS, holds_seeds, preview_seeds
from paynme_training.settings import TABLE, Settings, read_settings, setting_fields
from paynme_training.start import follow_if_not_first, preview


def _whole(text: str) -> int | float:
    """Takes 2000000, 2_000_000 and 2e6. The settings refuse what is not whole."""
    try:
        return int(text)
    except ValueError:
        return float(text)


_whole.__name__ = "whole number"  # as argparse names it in an error
_HOW: dict[type, dict[str, Any]] = {
    int: {"type": _whole, "metavar": "N"},
    float: {"type": float, "metavar": "X"},
    str: {"metavar": "NAME"},
    bool: {"action": argparse.BooleanOptionalAction},
    tuple: {"action": "extend", "nargs": "+", "metavar": "NAME"},
}


def configure(parser: argparse.ArgumentParser) -> None:
    where = parser.add_mutually_exclusive_group(required=True)
    where.add_argument("--out", metavar="FOLDER", help="a new run folder")
    where.add_argument("--resume", metavar="FOLDER", help="go on from this run's last checkpoint")
    parser.add_argument("--seeds", type=int, metavar="N", help="train N runs, from --seed up")
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="processes for --seeds")
    parser.add_argument("--ray", metavar="ADDRESS", help="a Ray cluster for --seeds")
    _flags.add_rules(parser)
    _flags.add_json(parser)
    _consent.add_yes(parser)
    add_settings(parser)


def add_settings(parser: argparse.ArgumentParser, **defaults: str | None) -> None:
    """`defaults` describes those that differ in this command. None leaves a flag out."""
    group = parser.add_argument_group("settings")
    group.add_argument("--config", metavar="FILE", help="settings in TOML; flags override them")
    for field in setting_fields():
        if field.name in defaults and defaults[field.name] is None:
            continue
        default = " ".join(field.default) if isinstance(field.default, tuple) else field.default
        default = defaults.get(field.name, default)
        text = field.metadata["help"] + ("" if default in (None, "") else f" (default: {default})")
        flag = "--" + field.name.replace("_", "-")
        group.add_argument(flag, help=text, **_HOW[field.metadata["kind"]])


def given_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    given = read_settings(arguments.config) if arguments.config is not None else {}
    flags = {field.name: getattr(arguments, field.name, None) for field in setting_fields()}
    if flags["steps"] is not None or flags["minutes"] is not None:
        given = {name: value for name, value in given.items() if name not in ("steps", "minutes")}
    given |= {name: value for name, value in flags.items() if value is not None}
    options = _flags.rule_options(arguments)
    given |= {name: options.pop(name) for name in TABLE if name in options}
    if (options or arguments.rules is not None) and isinstance(
        table := given.get("rules", {}), dict
    ):
        given["rules"] = table | options
    return given


def new_settings(given: dict[str, Any], arguments: argparse.Namespace) -> Settings:
    settings = Settings.from_dict(given)
    flags = [name for name in given if getattr(arguments, name, None) is not None]
    paynme_training.check_heeded(settings, flags)
    return settings


def confirm_requests(
    settings: Settings,
    arguments: argparse.Namespace,
    done: Sequence[float],
    more_deals: int = 0,
    is_resumed: bool = False,
) -> None:
    """Before a language model is trained against, imitated or met in the evaluations.

    `done` has the share of each run that is behind it. `more_deals` follow, against `opponent`.
    """
    rules, evaluations = settings.rules, settings.evaluations
    models = [name for name in settings.opponent if _is_model(name)]
    a_step = len(models) / len(settings.opponent) * (rules.players - 1)
    asking = a_step * sum(1 - share for share in done)  # requests, over the steps of one run
    asking += _is_model(settings.clone) * sum(max(0, settings.clone_share - own) for own in done)
    met = [name for name in settings.eval_against if _is_model(name)]
    deals = settings.eval_deals * sum(evaluations - int(share * evaluations) for share in done)
    tables = [(name, deals) for name in met] + [(name, more_deals) for name in models]
    measuring = costs.forecast(
        arena.Planned(rules, ["greedy", *[name] * (rules.players - 1)], count)
        for name, count in tables
    )
    steps = max(settings.steps or 0, settings.num_envs * settings.rollout_steps)
    requests = steps * asking + measuring.requests
    is_open = bool(asking) and settings.steps is None
    if requests > _consent.FEW_REQUESTS or is_open:
        cost = costs.in_words(requests, requests * costs.questions_in_a_match(rules)[1])
        if is_open:
            cost += f" It then goes on asking until {settings.minutes:g} minutes are up."
        sizes = {"steps": asking, "eval_deals": met and deals, "deals": more_deals}
        unset = [name for name, counts in sizes.items() if counts and not vars(arguments)[name]]
        flags = " and ".join(f"--{name.replace('_', '-')} N" for name in unset)
        is_fixed = is_resumed and "eval_deals" in unset
        _consent.ask(cost, arguments.yes or not unset, None if is_fixed else flags)


def _is_model(name: str | None) -> bool:
    if name is None or not (is_language_model(name) or is_code(name)):
        return False
    return costs.is_asked_in_words(name)


def _train(arguments: argparse.Namespace) -> Any:
    if arguments.seeds is None:
        follow_if_not_first()
    given, workers = given_settings(arguments), {"jobs": arguments.jobs, "ray": arguments.ray}
    if arguments.resume is not None and arguments.seeds is not None:
        raise ValueError("a resumed run keeps its --seeds")
    if arguments.resume is not None and holds_seeds(arguments.resume):
        settings, shares = preview_seeds(arguments.resume, given)
        confirm_requests(settings, arguments, shares, is_resumed=True)
        return paynme_training.resume_seeds(arguments.resume, **workers, **given)
    if arguments.seeds is not None:
        settings = new_settings(given, arguments)
        confirm_requests(settings, arguments, [0.0] * min(arguments.seeds, MOST_SEEDS))
        return paynme_training.train_seeds(settings, arguments.out, arguments.seeds, **workers)
    if arguments.jobs != 1 or arguments.ray is not None:
        raise ValueError("--jobs and --ray share out the runs of --seeds; for one, see --workers")
    if arguments.resume is not None:
        settings, done = preview(arguments.resume, given)
        confirm_requests(settings, arguments, [done], is_resumed=True)
        return paynme_training.resume(arguments.resume, **given)
    settings = new_settings(given, arguments)
    confirm_requests(settings, arguments, [0.0])
    return paynme_training.train(settings, arguments.out)


def _against(opponent: str, figures: Any) -> str:
    wins = "{:.1%} ({:.1%} to {:.1%})".format(figures.win_rate, *figures.win_rate_ci)
    margin = "{:+.1f} ({:+.1f} to {:+.1f})".format(figures.margin, *figures.margin_ci)
    return f"against {opponent}: wins {wins}, margin {margin}"


def run(arguments: argparse.Namespace) -> None:
    try:
        result = _train(arguments)
    except paynme_training.OutputError as error:
        _show(error.result, arguments)
        raise
    except KeyboardInterrupt:
        folder = arguments.resume or arguments.out
        with contextlib.suppress(OSError):  # the folder may not be made yet, or the terminal gone
            if os.listdir(folder):
                print(f"To go on: paynme train --resume {command_line([folder])}", file=sys.stderr)
        raise
    _show(result, arguments)


def _show(result: Any, arguments: argparse.Namespace) -> None:
    if arguments.json:
        print(json.dumps(result.to_dict(), indent=2))
        return
    for each in getattr(result, "runs", [result]):
        names = each.settings.eval_against if each.evaluations else ()
        last = "".join(f"; {_against(name, each.evaluations_against(name)[-1])}" for name in names)
        for exact in each.exact_evaluations[-1:]:
            last += (
                f"; exploitability {exact.mixed:.3f} mixed, {exact.best_move:.3f} at its best move"
            )
        print(f"{each.folder}: {each.steps:,} steps in {each.seconds:.0f} s{last}")
    if isinstance(result, paynme_training.SeedsResult):
        opponent = result.runs[0].settings.eval_against[0]
        print(f"Mean of {len(result.runs)} seeds, {_against(opponent, result)}")
