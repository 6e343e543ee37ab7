"""Starting and resuming a run. Everything is checked before a file is touched."""

import contextlib
import dataclasses
import itertools
import math
import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import loky

from paynme_agents import make_agent
from paynme_agents._core.network import BuiltIn
from paynme_agents._core.torch_state import usual_torch
from paynme_agents.exact import check_any_policy
from paynme_agents.gym_envs._single import FeatureSpace, Observer
from paynme_agents.registry import (
    as_stored,
    folder_and_network,
    has_weights,
    identify,
    is_code,
    resolve,
)
from paynme_agents.trained import TrainedAgent
from paynme_env import Rules
from paynme_env._registry import game_name, typed_rules
from paynme_env._util.imports import require
from paynme_env._util.signals import stoppable
from paynme_env._util.workers import WorkerError
from paynme_env.records import Identity
from paynme_training.runs import Run, check_is_new, held
from paynme_training.settings import SELF, WIN, Settings

_MAY_CHANGE: tuple[str, ...] = ("steps", "minutes", "device", "precision", "workers", "threads")
_MAY_CHANGE += ("checkpoint_seconds",)
_MATCHES_EACH, _STEPS_EACH = 128, 100_000  # the least that makes a worker worth its start
_STEPS_A_MINUTE = 3_000_000  # roughly
_MAY_BE_CODE = ("opponent", "clone", "eval_against", "policy")
_NESTED_CALLBACKS = ("callbacks", "callback", "callback_on_new_best")


def check_can_train(settings: Settings) -> None:
    for module in ("sb3_contrib", "tensorboard", "matplotlib"):
        require(module, "train")
    try:
        require("torch", "train").zeros(1, device=settings.device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).partition("\n")[0]
        raise ValueError(f"cannot use device {settings.device!r}: {reason}") from None
    workers = settings.workers or torchrun_size()
    if 1 < torchrun_size() != workers:
        raise ValueError(f"workers is {workers}, but torchrun has started {torchrun_size()}")
    if workers > settings.num_envs:
        raise ValueError(f"{workers} workers cannot share {settings.num_envs} matches (num_envs)")
    tables = [rules for rules, _ in settings._matches_by_rules()]
    for rules, name in itertools.product(tables, (*settings.opponent, settings.clone)):
        if name not in (SELF, None):
            make_agent(name, rules)
    for name in settings.eval_against:
        make_agent(name, settings.rules)
    first, *others = (settings._architecture.build(rules) for rules in tables)
    if any((own.input_size, own.shapes()) != (first.input_size, first.shapes()) for own in others):
        raise ValueError(f"the network {settings.policy} does not fit all the rules in `also`")
    if settings.eval_exact:
        if first.history:
            raise ValueError(f"eval_exact cannot judge {settings.policy}, which reads the history")
        check_any_policy(settings.rules)


def _check_shown(settings: Settings, callback: Any) -> None:
    """Stable-Baselines3 never asks whether a callback's `eval_env` shows the network's inputs."""
    waiting = [callback]
    while waiting:
        if isinstance(each := waiting.pop(), list):
            waiting += each
        elif each is not None:
            waiting += [getattr(each, name, None) for name in _NESTED_CALLBACKS]
        if (env := getattr(each, "eval_env", None)) is None:
            continue
        network = settings._architecture.build(settings.rules)
        if network.history:
            raise ValueError(
                f"{type(each).__name__} cannot show a network the history: use eval_against"
            )
        solver = network.solver
        wanted = Observer(settings.rules, solver or False, "match").space()
        found = env.observation_space
        if found.shape != wanted.shape or (isinstance(found, FeatureSpace) and found != wanted):
            raise ValueError(
                f"{type(each).__name__}'s environment does not show what the network reads: "
                f"make it for the run's rules, with features={solver or False!r}"
            )


def check_unchanged(
    folder: Path, settings: Settings, agents: dict[str, Identity], progress: float
) -> None:
    """A run that names an agent's weights never goes on with its later ones."""
    names = [*settings.eval_against, *(settings.opponent if progress < 1 else ())]
    names += [settings.clone] if settings.clone and progress < settings.clone_share else []
    names += [settings.init] if settings.init and not folder.exists() else []
    check_same_weights(folder, names, agents, settings.rules)


def check_same_weights(
    folder: Path, names: list[str], agents: dict[str, Identity], rules: Rules
) -> None:
    for name in names:
        then = agents.get(name)
        if then is not None and then.weights_sha256 is not None:
            stored = as_stored(name, then)
            factory = resolve(stored)
            if not has_weights(factory, identify(stored, rules, factory), then.weights_sha256):
                raise ValueError(
                    f"{name} has other weights than when {folder} began: "
                    "put those back, or start a run in a new folder"
                )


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


def check_heeded(settings: Settings, flags: list[str]) -> None:
    """Refuse a flag that `init` overrules, or that means nothing beside the other settings."""
    used = starting_point(settings, identities(settings))[0] if settings.init else settings
    solver = used._architecture.build(used.rules).solver
    looks_ahead = solver is not None and solver.identity != solver.name
    has_self, unread = SELF in used.opponent, f"the network {used.policy} does not read it"
    has_pool = has_self and used.pool_share > 0
    needs = {
        "clone_share": (used.clone is not None, "it needs --clone"),
        "clone": (used.clone_share > 0, "--clone-share is 0"),
        "hold_steps": (used._held_back.any() or not used.hold_steps, "it is for Rummy"),
        "also_share": (bool(used.also), "it needs --also"),
        "pool_share": (has_self or not used.pool_share, "it needs --opponent self"),
        "pool_size": (has_pool, "it needs --opponent self and --pool-share"),
        "pool_every": (has_pool, "it needs --opponent self and --pool-share"),
        "reward_scale": (used.reward != WIN, "the reward `win` is not scaled"),
        "width": (not used._architecture.is_code, unread),
        "lookahead": (used.lookahead == looks_ahead, f"{unread} in {used.rules.title}"),
        "feature_version": (solver is not None and solver.version == used.feature_version, unread),
    }
    for name in flags:
        flag, value = "--" + name.replace("_", "-"), getattr(used, name, None)
        if value != getattr(settings, name, None):
            raise ValueError(f"{flag} cannot differ from that of --init {used.init}, {value}")
        is_heeded, reason = needs.get(name, (True, ""))
        if not is_heeded:
            raise ValueError(f"{flag} would have no effect: {reason}")


def changed(stored: Settings, changes: dict[str, Any], starts_anew: bool = False) -> Settings:
    """The settings for a resumed run. Code that a folder names runs only if it is named again."""
    kept = stored.to_dict()
    is_preset = game_name(str(changes.get("game"))) in stored.rules.presets
    rules = changes.get("rules", {} if is_preset else kept["rules"])  # given rules are whole
    if isinstance(rules, Mapping):
        table = {"game": stored.rules.game, "players": stored.rules.players}
        rules = table | typed_rules(rules)
    given = Settings.from_dict(kept | changes | {"rules": rules})
    for name in changes:
        new, old = (getattr(each, name, each.rules) for each in (given, stored))
        if name not in _MAY_CHANGE and new != old:
            raise ValueError(
                f"a resumed run keeps its {name}, {old}; only {', '.join(_MAY_CHANGE)} may change"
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
    """Train into a new run folder.

    A run seeds the global generators of `random`, numpy and torch, which other threads share
    meanwhile. It also sets torch's default type and device, grad mode, autocast, threads and
    precision. All of these are given back when it ends. `torch.use_deterministic_algorithms` stays
    in force.

    Under `torchrun`, call it in every process. The first has the folder and returns the run. The
    others work for it, and then exit.

    A network of your own, named as `policy="module:Class"`, must keep to these rules:

    - `__init__` is called with the rules alone. The run's seed sets its random numbers. The current
      folder is searched for its module.
    - `forward(observation, action_mask)` returns logits `(N, actions)` and values `(N,)`. A value
      estimates the seat's reward for the episode, times `reward_scale`.
    - With `features = True` it is shown `SolverFeatures(rules)`, with the run's `lookahead`. You
      can also set `features` to a `SolverFeatures` of your choice. Otherwise it is shown the
      observation, unscaled. Weights are refused to a class that reads other features than theirs.
    - With `history = K` it gets a third argument: the round's last K events as `int64`, of shape
      `(N, K, 3)`. `Context.recent` describes them.
    - All that it needs is in `state_dict()`, in types that numpy has.
    - Parameters may be shared, frozen, unused, lazy, or laid out in memory in any way. A lazy layer
      must be one that `forward` calls. Dropout and BatchNorm are in training mode during updates
      only.
    - It is made and called with `float32` as torch's default type.

    Args:
        settings: what to train, and for how long.
        out: a new or empty folder. Two processes cannot train one run.
        progress: whether to show a progress bar. In a pipe or a file it is a plain line now and
            then.
        callback: a Stable-Baselines3 callback, or a list of them. A step's `rewards` are those of
            one seat of each match. The environment of a `MaskableEvalCallback` must show the run's
            features for "cards", and the plain observation for "mlp". Any other is refused before
            the run starts, with the `features=` to give.

    Returns:
        The run, opened.

    Raises:
        KeyboardInterrupt: after Ctrl-C, SIGTERM or SIGHUP, once the rollout is finished and a
            checkpoint is saved. A signal that your program handles or ignores is left to it.
        WorkerError: if one of the `workers` is lost, once a checkpoint is saved.
        OutputError: at the end, if the curve or the log could not be written. It has the `result`.
            The command exits with status 2.
    """
    follow_if_not_first()
    return carry_on(
        Path(out), create(settings, Path(out), callback=callback), progress, callback=callback
    )


def resume(
    folder: str | os.PathLike[str], progress: bool = True, *, callback: Any = None, **changes: Any
) -> Run:
    """Go on from a run's last checkpoint.

    The run keeps its weights, optimiser, pool and step count, and plays fresh matches. A built-in
    agent keeps the version that it began with. An `opponent`, an agent in `eval_against` and a
    `clone` that is still imitated must have the same weights as before. A snapshot's file never
    changes. A run folder among the agents is found by the path that was given.

    A folder never runs code, so name each `package.module:factory` among its agents again.

    An older folder that lacks a setting goes on as it began: with `feature_version` 0,
    `pool_share` and `sure_share` 1, and "adam".

    Args:
        folder: the run folder. For a network of your own, write `runs/mine@my_nets:Net`.
        progress: whether to show a progress bar.
        callback: as for `train`.
        changes: `steps`, `minutes`, `device`, `precision`, `workers`, `threads` or
            `checkpoint_seconds`. A new `steps` or `minutes` is the total for the whole run, and
            replaces both limits. Any other setting must say what the run has already. So `--rules`
            and `--rule` must give all of its options, though they may leave out the game and the
            players.

    Raises:
        KeyboardInterrupt: as `train` does.
        OutputError: as `train` does.
    """
    follow_if_not_first()
    path, changes = with_network(folder, changes)
    return carry_on(path, reopen(path, changes, callback), progress, callback=callback)


def with_network(
    folder: str | os.PathLike[str], changes: dict[str, Any]
) -> tuple[Path, dict[str, Any]]:
    """`runs/mine@my_nets:Net` is that folder, with its `policy` named again."""
    path, network = folder_and_network(os.fspath(folder))
    if network and changes.get("policy", network) != network:
        raise ValueError(f"{folder} names another network than the policy {changes['policy']}")
    return Path(path), ({"policy": network} if network else {}) | changes


def create(
    settings: Settings,
    folder: Path,
    agents: dict[str, Identity] | None = None,
    callback: Any = None,
) -> Settings:
    check_is_new(folder)
    check_can_train(settings)
    agents = identities(settings) if agents is None else agents
    check_unchanged(folder, settings, agents, 0)  # a seed may start long after the first
    settings, weights = starting_point(settings, agents)
    _check_shown(settings, callback)
    Run._create(folder, settings, weights, agents)
    return settings


def preview(folder: str | os.PathLike[str], changes: dict[str, Any]) -> tuple[Settings, float]:
    """The settings that `resume` would go on with, and the share of that run that is done."""
    path, changes = with_network(folder, changes)
    run = Run(path)
    run.settings = changed(run.settings, changes)
    return run.settings, run.progress


def reopen(folder: Path, changes: dict[str, Any], callback: Any = None) -> Settings:
    run = Run(folder)
    settings = changed(run.settings, changes)
    check_can_train(settings)
    run._policy(run._checkpoint.weights, run.steps)(settings.rules)  # its class may have changed
    run.settings = settings  # more steps take its progress back
    check_unchanged(folder, settings, run.agents, run.progress)
    _check_shown(settings, callback)
    return settings


def carry_on(
    folder: Path,
    settings: Settings,
    progress: bool,
    go_on: Callable[[], bool] = lambda: True,
    callback: Any = None,
    alone: bool = False,
) -> Run:
    """Train as the run's leader."""
    from paynme_training.team import Helpers, Torchrun
    from paynme_training.trainer import Leader, share_run

    with stoppable(), held(folder), usual_torch(settings.device), contextlib.ExitStack() as stack:
        run = Run(folder)
        if settings != run.settings:
            run.settings = settings
            run._write_settings()
        workers = _workers(settings, run.progress, alone or callback is not None)
        team = Torchrun() if torchrun_size() > 1 else Helpers(workers, stack)
        try:
            share_run(team, folder)
            Leader(run, team, progress, callback).train(go_on)
        except WorkerError as error:
            going_on = f"The run in {folder} is saved, and can be resumed"
            raise WorkerError(f"{error}{team.last_words()}. {going_on}") from None
    return run


def torchrun_size() -> int:
    return int(os.environ.get("WORLD_SIZE", 1)) if "TORCHELASTIC_RUN_ID" in os.environ else 1


def _workers(settings: Settings, progress: float, alone: bool) -> int:
    """How many processes train, unless torchrun has started them."""
    names = (*settings.opponent, settings.clone or "")
    if progress == 1:
        return 1
    if settings.workers is not None:
        return settings.workers
    if alone or settings.device != "cpu" or any(map(_is_only_here, (*names, settings.policy))):
        return 1
    steps = (1 - progress) * min(
        settings.steps or math.inf, (settings.minutes or math.inf) * _STEPS_A_MINUTE
    )
    cores = loky.cpu_count() // settings.threads
    return max(1, min(cores, settings.num_envs // _MATCHES_EACH, int(steps // _STEPS_EACH)))


def _is_only_here(name: str) -> bool:
    """Whether it names code that no other process can import, as in a script or a notebook."""
    module = name.rpartition("@")[2].partition(":")[0] if is_code(name) else ""
    return module == "__main__" or getattr(sys.modules.get(module), "__spec__", True) is None


def follow_if_not_first() -> None:
    """Under torchrun, each process but the first works for that one's run, and then exits."""
    if torchrun_size() > 1 and os.environ["RANK"] != "0":
        from paynme_training.team import Torchrun
        from paynme_training.trainer import follow

        follow(Torchrun())
        sys.exit(0)
