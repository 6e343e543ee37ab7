"""Starting and resuming a run. Everything is checked before a file is touched."""

import dataclasses
import itertools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from paynme_agents import make_agent
from paynme_agents.network import BuiltIn
from paynme_agents.registry import as_stored, folder_and_network, identify, is_code
from paynme_agents.trained import TrainedAgent
from paynme_env._kit.checks import require
from paynme_env._kit.signals import stoppable
from paynme_env.records import Identity
from paynme_training._folders import check_is_new, held
from paynme_training.runs import Run
from paynme_training.settings import SELF, Settings

_MAY_CHANGE = ("steps", "minutes", "device", "precision", "threads", "checkpoint_seconds")
_MAY_BE_CODE = ("opponent", "clone", "eval_against", "policy")


def check_can_train(settings: Settings) -> None:
    for module in ("sb3_contrib", "tensorboard", "matplotlib"):
        require(module, "train")
    try:
        require("torch", "train").zeros(1, device=settings.device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).partition("\n")[0]
        raise ValueError(f"cannot use device {settings.device!r}: {reason}") from None
    tables = [rules for rules, _ in settings._matches_by_rules()]
    for rules, name in itertools.product(tables, (*settings.opponent, settings.clone)):
        if name not in (SELF, None):
            make_agent(name, rules)
    for name in settings.eval_against:
        make_agent(name, settings.rules)
    first, *others = (settings._architecture.build(rules) for rules in tables)
    if any((own.input_size, own.shapes()) != (first.input_size, first.shapes()) for own in others):
        raise ValueError(f"the network {settings.policy} does not fit all the rules in `also`")


def identities(settings: Settings) -> dict[str, Identity]:
    """Who the agents that the settings name are today."""
    names = {*settings.opponent, *settings.eval_against, settings.clone, settings.init} - {SELF}
    return {name: identify(name, settings.rules) for name in sorted(filter(None, names))}


def starting_point(
    settings: Settings, agents: dict[str, Identity]
) -> tuple[Settings, dict[str, Any]]:
    """The first weights, and the settings with the network that those belong to."""
    if settings.init is None:
        return settings, settings._architecture.build(settings.rules).initial_weights(settings.seed)
    agent = make_agent(as_stored(settings.init, agents.get(settings.init)), settings.rules)
    if not isinstance(agent, TrainedAgent):
        raise ValueError(f"init must name a trained agent; to imitate {settings.init}, use clone")
    fields, weights = dataclasses.asdict(agent.policy.architecture), dict(agent.policy.weights)
    fields["feature_version"] = max(fields["feature_version"], settings.feature_version)
    settings = dataclasses.replace(settings, **fields)
    network = settings._architecture.build(settings.rules)
    return settings, network.widened(weights) if isinstance(network, BuiltIn) else weights


def changed(stored: Settings, changes: dict[str, Any], starts_anew: bool = False) -> Settings:
    """The settings for a resumed run. Code that a folder names runs only if it is named again."""
    given = Settings.from_dict(stored.to_dict() | changes)
    for name in changes:
        same = getattr(given, name, given.rules) == getattr(stored, name, stored.rules)
        if name not in _MAY_CHANGE and not same:
            raise ValueError(
                f"a resumed run keeps its {name}; only {', '.join(_MAY_CHANGE)} may change"
            )
    for name in _MAY_BE_CODE + ("init",) * starts_anew:
        agents = value if isinstance(value := getattr(stored, name), tuple) else (value or "",)
        if name not in changes and any(map(is_code, agents)):
            raise ValueError(
                f"this run's {name} is code: to run it, name it again ({' '.join(agents)})"
            )
    if "steps" in changes or "minutes" in changes:
        return dataclasses.replace(
            given, steps=changes.get("steps"), minutes=changes.get("minutes")
        )
    return given


def train(
    settings: Settings, out: str | os.PathLike[str], progress: bool = True, callback: Any = None
) -> Run:
    """Train into a new run folder. `callback` is Stable-Baselines3's, or a list of them.

    Raises:
        KeyboardInterrupt: after Ctrl-C, SIGTERM or SIGHUP, once a checkpoint is saved.
        OutputError: at the end, if the curve or the log could not be written.
    """
    return carry_on(Path(out), create(settings, Path(out)), progress, callback=callback)


def resume(
    folder: str | os.PathLike[str], progress: bool = True, *, callback: Any = None, **changes: Any
) -> Run:
    """Go on from the last checkpoint. A new `steps` or `minutes` is the total for the whole run."""
    path, changes = with_network(folder, changes)
    return carry_on(path, reopen(path, changes), progress, callback=callback)


def with_network(
    folder: str | os.PathLike[str], changes: dict[str, Any]
) -> tuple[Path, dict[str, Any]]:
    """`runs/mine@my_nets:Net` is that folder, with its `policy` named again."""
    path, network = folder_and_network(os.fspath(folder))
    return Path(path), ({"policy": network} if network else {}) | changes


def create(settings: Settings, folder: Path, agents: dict[str, Identity] | None = None) -> Settings:
    check_is_new(folder)
    check_can_train(settings)
    agents = identities(settings) if agents is None else agents
    settings, weights = starting_point(settings, agents)
    Run._create(folder, settings, weights, agents)
    return settings


def reopen(folder: Path, changes: dict[str, Any]) -> Settings:
    settings = changed(Run(folder).settings, changes)
    check_can_train(settings)
    return settings


def carry_on(
    folder: Path,
    settings: Settings,
    progress: bool,
    go_on: Callable[[], bool] = lambda: True,
    callback: Any = None,
) -> Run:
    from paynme_training._trainer import Trainer

    with stoppable(), held(folder):
        run = Run(folder)
        if settings != run.settings:
            run.settings = settings
            run._write_settings()
        Trainer(run).train(progress, go_on, callback)
    return run
