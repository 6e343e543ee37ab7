"""From an agent's name to the agent."""

import importlib
import os
import re

from paynme_agents.base import AGENT_KINDS, Agent, Factory
from paynme_agents.trained import TrainedPolicy
from paynme_env import Rules
from paynme_env._kit.checks import seed_or_random, shown
from paynme_env.rules import checked_rules

AgentSpec = str | os.PathLike[str] | Factory
"""A name, a run folder, `package.module:factory`, or a factory itself."""

_BUILT_IN = {
    "random": "paynme_agents.random:RandomAgent",
    "greedy": "paynme_agents.greedy:GreedyAgent",
    "champion": "paynme_agents.trained:champion",
    "expert": "paynme_agents.expert:ExpertAgent",
    "search": "paynme_agents.search:SearchAgent",
}
_IMPORT_PATH = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")


def _imported(path: str) -> Factory:
    module, _, name = path.partition(":")
    try:
        found = importlib.import_module(module)
        for part in name.split("."):
            found = getattr(found, part)
    except Exception as error:
        raise ValueError(f"cannot load agent {path}: {type(error).__name__}: {error}") from error
    if not callable(found):
        raise ValueError(f"agent {path} must be a factory(rules, seed), not {shown(found)}")
    return found


def is_built_in(name: str) -> bool:
    return name.strip().lower() in _BUILT_IN


def is_code(name: str) -> bool:
    """Whether a name could make `resolve` import a module."""
    return _IMPORT_PATH.fullmatch(name.strip()) is not None


def resolve(agent: AgentSpec) -> Factory:
    """The factory behind a name. Built-in names come first, then folders, then import paths."""
    if callable(agent):
        return agent
    if not isinstance(agent, str | os.PathLike):
        raise ValueError(f"an agent is a name or a factory(rules, seed), not {shown(agent)}")
    name = os.fspath(agent)
    if isinstance(agent, str) and is_built_in(name):
        return _imported(_BUILT_IN[name.strip().lower()])
    if name and (os.path.isdir(name) or name.endswith(".safetensors")):
        return TrainedPolicy.load(name)
    if is_code(name):
        return _imported(name.strip())
    raise ValueError(f"unknown agent {name!r}: name {AGENT_KINDS}")


def make_agent(agent: AgentSpec, rules: Rules, seed: int | None = 0) -> Agent:
    """An agent for these rules, from its name or its factory."""
    made = resolve(agent)(checked_rules(rules), seed_or_random(seed))
    if not callable(getattr(made, "act", None)):
        raise ValueError(f"the factory {shown(agent)} gave {shown(made)}, which has no act()")
    return made
