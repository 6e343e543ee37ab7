"""From an agent's name to the agent, and to what a stored file should call it."""

import dataclasses
import functools
import importlib.metadata
import os
import re
import warnings
from collections.abc import Callable
from typing import Any

from paynme_agents._core.profile import profile_of
from paynme_agents._core.signature import signature_of
from paynme_agents.base import AGENT_KINDS, Agent, Factory, concurrency_of, made_by
from paynme_agents.expert import ExpertAgent
from paynme_agents.greedy import GreedyAgent
from paynme_agents.random import RandomAgent
from paynme_agents.search import SearchAgent
from paynme_agents.text import ChatModel, text_agent
from paynme_agents.trained import LATEST, TrainedPolicy, champion
from paynme_env._util.checks import seed_or_random, shown
from paynme_env._util.imports import imported, is_import_path, split_network
from paynme_env.records import Identity
from paynme_env.rules import Rules, checked_rules

AgentSpec = str | os.PathLike[str] | Factory
"""A name, a run folder, `package.module:factory`, or a factory itself."""

_YARDSTICKS: dict[str, Factory] = {"random": RandomAgent, "greedy": GreedyAgent}
_VERSIONED: dict[str, Callable[..., Agent]] = {
    "expert": ExpertAgent,
    "search": SearchAgent,
    "champion": champion,
}
_VERSIONED_NAME = re.compile(rf"({'|'.join(_VERSIONED)})(?:-v([0-9]{{1,9}}))?")
_OWN_CODE = re.compile(r"^paynme_(agents|training)\.[\w.]+:")
_MODEL = re.compile(r"\s*llm\s*=(.*)", re.IGNORECASE | re.DOTALL)


@dataclasses.dataclass(frozen=True)
class _Versioned:
    """The factory of a built-in agent that has versions. With none given, it is the newest."""

    kind: str
    version: int | None

    def __call__(self, rules: Rules, seed: int | None = 0, **options: Any) -> Agent:
        return _VERSIONED[self.kind](rules, seed, version=self.version_for(rules), **options)

    def version_for(self, rules: Rules) -> int:
        return profile_of(rules).checked_version(self.kind, self.version)

    def __reduce__(self) -> tuple[Any, ...]:
        return _versioned, (self.kind, self.version)


@functools.cache
def _versioned(kind: str, version: int | None) -> _Versioned:
    """One name is always one object, as a class would be: the seating tells agents apart so."""
    return _Versioned(kind, version)


def _built_in(name: str) -> Factory | None:
    plain = name.strip().lower()
    if found := _VERSIONED_NAME.fullmatch(plain):
        return _versioned(found[1], None if found[2] is None else int(found[2]))
    return _YARDSTICKS.get(plain)


def _imported(path: str) -> Factory:
    found = imported("agent", path)
    if not callable(found):
        raise ValueError(f"agent {path} must be a factory(rules, seed), not {shown(found)}")
    return found


def folder_and_network(name: str) -> tuple[str, str | None]:
    """Of `runs/mine@my_nets:Net`. A folder that has such a name itself comes first."""
    return (name, None) if os.path.isdir(name) else split_network(name)


def is_built_in(name: str) -> bool:
    return _built_in(name) is not None


def built_in_agents(rules: Rules) -> list[str]:
    """Those that play this game, each at its newest version."""
    versioned = [kind for kind in _VERSIONED if profile_of(rules).versions(kind)]
    return [*versioned, *reversed(_YARDSTICKS)]


def is_language_model(name: str) -> bool:
    return _MODEL.fullmatch(name) is not None


def is_code(name: str) -> bool:
    """Whether a name could make `resolve` import a module."""
    return is_import_path(name) or split_network(name)[1] is not None


def resolve(agent: AgentSpec) -> Factory:
    """The factory behind a name. Built-in names come first, then folders, then import paths."""
    if callable(agent):
        return agent
    if not isinstance(agent, str | os.PathLike):
        raise ValueError(f"an agent is a name or a factory(rules, seed), not {shown(agent)}")
    name = os.fspath(agent)
    if isinstance(agent, str) and (built_in := _built_in(name)):
        if os.path.isfile(os.path.join(name, LATEST)):
            folder = os.path.join(os.curdir, name)
            message = f"{name} is the built-in agent: to play the run folder, write {folder}"
            warnings.warn(message, stacklevel=1)
        return built_in
    if isinstance(agent, str) and (model := _MODEL.fullmatch(name)):
        return text_agent(ChatModel(model[1].strip()))
    path, network = folder_and_network(name)
    if path and (os.path.isdir(path) or path.endswith(".safetensors")):
        return TrainedPolicy.load(path, network)
    if name.lower().endswith(".zip"):
        raise ValueError(
            f"{name} is not opened, as a Stable-Baselines3 file can run code. If you trust it, "
            "load it yourself and give paynme_training.as_agent(model): see docs/environments.md"
        )
    if is_import_path(name):
        return _imported(name.strip())
    raise ValueError(f"unknown agent {name!r}: name {AGENT_KINDS}")


def make_agent(agent: AgentSpec, rules: Rules, seed: int | None = 0) -> Agent:
    """An agent for these rules.

    The built-in agents work out the legal moves from the observation, and refuse a mask that allows
    any other. A mask that only narrows them is honoured. A scripted agent refuses it if it forbids
    the move that the script would make.

    Results, records and run folders keep each agent's `full_name`, the `paynme_version`, and the
    `weights_sha256` of a trained agent or of the one that guides `search`. Your own factory can
    have that attribute too. In an old file that has none of these, a bare name means `-v0`.

    Args:
        agent: a factory, `factory(rules, seed)`, or one of these names:

            - A built-in agent, such as "expert" or "expert-v0". It comes before a run folder of
              that name, with a warning, so write `./champion` for the folder.
            - A run folder, or a weights file in one. For a network of your own, add its class:
              `runs/mine/best.safetensors@my_nets:Net`. Without that, nothing is imported, and the
              error shows the name to add.
            - `llm=MODEL`, for a language model.
            - `package.module:factory`. The current folder is searched after the installed packages.
        rules: the game that it will play.
        seed: the source of all its random numbers.
    """
    return made_by(resolve(agent), checked_rules(rules), seed_or_random(seed))


def source_of(agent: AgentSpec) -> str:
    """An agent as text. A factory's has a colon, like every name that runs code."""
    if not callable(agent):
        return os.fspath(agent)
    named: Any = getattr(agent, "func", agent)  # a functools.partial
    named = named if hasattr(named, "__qualname__") else type(named)
    return f"{named.__module__}:{named.__qualname__}"


def name_of(agent: AgentSpec) -> str:
    """What a result calls an agent that was given no name."""
    ask = getattr(agent, "func", None)
    return f"llm={ask.model}" if isinstance(ask, ChatModel) else source_of(agent)


def slow_signature(agent: AgentSpec) -> str | None:
    """What tells apart an agent whose moves may cost money. None for any other agent."""
    factory = resolve(agent)
    return None if concurrency_of(factory) is None else signature_of(factory)


def identify(agent: AgentSpec, rules: Rules, factory: Factory | None = None) -> Identity:
    """Exactly who an agent is under these rules. Give its `factory` if that is at hand.

    Any factory may have a `weights_sha256`, as a run folder's does.
    """
    factory = factory or resolve(agent)
    name, weights = source_of(agent), getattr(factory, "weights_sha256", None)
    if isinstance(factory, _Versioned):
        name = f"{factory.kind}-v{factory.version_for(rules)}"
        weights = getattr(factory(rules), "weights_sha256", None)
    elif kind := _kind_of(factory):
        version = getattr(factory, "keywords", {}).get("version")
        name += f"-v{profile_of(rules).checked_version(kind, version)}"
    elif isinstance(agent, str) and is_built_in(agent):
        name = agent.strip().lower()
    elif not callable(agent) and is_built_in(name):  # a Path to a folder of such a name
        name = os.path.join(os.curdir, name)
    return Identity(name, importlib.metadata.version("paynme"), weights)


def is_stored_as(agent: AgentSpec, source: str) -> bool:
    """Whether a file's `source` may mean this agent. Our own classes move between modules."""
    own = [_OWN_CODE.sub(":", text) for text in (source_of(agent), name_of(agent))]
    return _OWN_CODE.sub(":", source) in own


def has_weights(factory: Factory, now: Identity, stored: str | None) -> bool:
    """Whether a file's hash is this agent's. `hash_in_0_2` is for one that was hashed otherwise."""
    return stored in (now.weights_sha256, getattr(factory, "hash_in_0_2", now.weights_sha256))


def _kind_of(factory: Factory) -> str | None:
    """Of `ExpertAgent`, `SearchAgent` or `champion` itself, or of a partial of one."""
    made = getattr(factory, "func", factory)
    return next((kind for kind, own in _VERSIONED.items() if own is made), None)


def at_stored_version(factory: Factory, identity: Identity | None) -> Factory:
    """`ExpertAgent` and its like, as a file meant them. One that names no version meant -v0."""
    if _kind_of(factory) is None:
        return factory
    named = re.search(r"-v([0-9]{1,9})$", identity.full_name if identity else "")
    stored: dict[str, Any] = {"version": int(named[1]) if named else 0}
    return functools.partial(factory, **stored | getattr(factory, "keywords", {}))


def as_stored(name: str, identity: Identity | None) -> str:
    """The name that plays today what a file's name played then.

    The first release stored no identities, and its agents are the `-v0` ones.
    """
    built_in = _built_in(name)
    if built_in is not None and identity is not None:
        full_name = identity.full_name
        if is_built_in(full_name) or full_name == os.path.join(os.curdir, name):
            return full_name
    if isinstance(built_in, _Versioned):
        return f"{built_in.kind}-v{built_in.version or 0}"
    return name
