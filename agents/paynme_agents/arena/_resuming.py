"""Going on from a result file, and only with the agents that began it."""

import contextlib
import dataclasses
import os
import re
import warnings
from collections.abc import Sequence
from typing import Any

from paynme_agents import registry
from paynme_agents._core.signature import DIGEST, signature_of, stated_identity
from paynme_agents._core.torch_state import seeded
from paynme_agents.arena._plan import Block, Plan
from paynme_agents.arena._result import AgentError, Result
from paynme_agents.arena._run import Run, Running, answers_of
from paynme_agents.arena._table import Table
from paynme_agents.base import Factory, concurrency_of
from paynme_agents.registry import AgentSpec, has_weights, identify, is_built_in, source_of
from paynme_agents.text._agent import PROMPT_SINCE, TextFactory
from paynme_agents.text._answers import AnswerFile, NotKept
from paynme_env._util.files import FilePath

_SINGLE_DEALS = 20  # played again in a check, where a block is one deal


def signatures(sources: Sequence[str], factories: Sequence[Factory]) -> tuple[str | None, ...]:
    """None for an agent that its name and its weights tell apart."""
    return tuple(
        signature_of(factory) if _is_code(source) or registry.is_language_model(source) else None
        for source, factory in zip(sources, factories, strict=True)
    )


def rest_of(
    so_far: Result,
    agents: Sequence[AgentSpec],
    how: Running,
    on_fault: str | None = None,
    keeps_versions: bool = True,
    **changes: Any,
) -> Run | Result:
    """What is left of the run in `how.out`, or its result if nothing is. Nothing is written yet.

    `changes` are other `names` or another number of `deals`. Unless it `keeps_versions`, an agent
    whose default version has changed counts as another.
    """
    path, began = str(how.out), so_far._plan
    plan = dataclasses.replace(began, on_fault=on_fault or began.on_fault, **changes)
    if plan.on_fault == "stop" != began.on_fault:
        raise ValueError(
            f"the run in {path} has replaced faults by random moves, and must go on so"
        )
    how.check_suits(is_slow=plan.block == 1)
    given: dict[str, list[AgentSpec]] = {}
    for agent in agents:
        registry.resolve(agent)
        sources = [own for own in plan.sources if own == source_of(agent)]
        sources = sources or [own for own in plan.sources if registry.is_stored_as(agent, own)]
        if not sources:
            raise ValueError(f"{path} has no agent {source_of(agent)!r}, only {list(plan.sources)}")
        given.setdefault(sources[0], []).append(agent)
    kept = _resized(so_far, plan, path)
    if kept.complete and all(map(is_built_in, given)):
        return kept

    factories = [_as_it_began(plan, index, given, path) for index in range(len(plan.sources))]
    if keeps_versions:
        factories = list(map(registry.at_stored_version, factories, plan.identities))
    now = signatures(plan.sources, factories)
    for index, signature in enumerate(now):
        _check_plays_alike(so_far, index, factories, signature, path)
    if kept.complete:
        return kept
    _warn_of_another_prompt(kept, factories, path)
    return Run(dataclasses.replace(plan, signatures=now), factories, how, kept)


def _warn_of_another_prompt(kept: Result, factories: Sequence[Factory], path: str) -> None:
    """The deals that are played were paid for, so the run is not refused."""
    plan = kept._plan
    for agent, factory in enumerate(factories):
        began = _numbers(plan.identities[agent].paynme_version or "")
        is_older = began < _numbers(PROMPT_SINCE) or plan.signatures[agent] is None
        if kept._played and is_older and isinstance(factory, TextFactory):
            warnings.warn(
                f"{plan.names[agent]} began {path} with an earlier paynme's prompt, and goes on "
                "with today's, so the result mixes two prompts. To publish it, start anew",
                stacklevel=1,
            )


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d{1,9}", version)]


def _resized(so_far: Result, plan: Plan, path: str) -> Result:
    """The blocks that are the plan's too. With more deals, a last part of a block is not."""
    began, played = so_far._plan, so_far._played
    same = {t: block for t, block in played.items() if began.deals_of(t) == plan.deals_of(t)}
    blocks: list[Block] = []
    while len(blocks) in same:
        blocks.append(same.pop(len(blocks)))
    on_fault = began.on_fault if len(blocks) == plan.tasks else plan.on_fault
    kept = Result(dataclasses.replace(plan, on_fault=on_fault), blocks, same)
    if plan.deals < began.deals and not kept.complete and len(blocks) + len(same) < len(played):
        raise ValueError(
            f"{path} has a larger number of deals, which would be lost: "
            f"give {began.deals} or more, or start a new run elsewhere"
        )
    return kept


def _as_it_began(plan: Plan, index: int, given: dict[str, list[AgentSpec]], path: str) -> Factory:
    source, identity = plan.sources[index], plan.identities[index]
    agent: AgentSpec = registry.as_stored(source, identity)
    if source in given and not is_built_in(source):
        agent = _in_turn(given[source], plan.sources, index)
    elif _is_code(source):
        raise ValueError(
            f"the agent {source!r} in {path} is code, and a file never makes code run: "
            "if you trust it, name it again when you resume"
        )
    factory = registry.resolve(agent)
    stored = identity.weights_sha256
    if stored and not has_weights(factory, identify(agent, plan.rules, factory), stored):
        raise ValueError(
            f"the weights of {source!r} have changed since the run in {path} began, so resuming "
            "would mix two agents in one row: start a new run, or put the old weights back"
        )
    return factory


def _in_turn(given: list[AgentSpec], sources: tuple[str, ...], index: int) -> AgentSpec:
    """Different factories can share a source, as lambdas do. They are matched in order."""
    source = sources[index]
    if not any(map(callable, given)):
        return given[0]
    if len(given) != sources.count(source):
        raise ValueError(f"the run has {sources.count(source)} of {source!r}: name it that often")
    return given[sources[:index].count(source)]


def _is_code(source: str) -> bool:
    """Whether it is a factory's, or `resolve` could take it for code."""
    if ":" not in source or registry.is_language_model(source):
        return False
    is_path = os.path.isabs(source) or os.path.isdir(source) or source.endswith(".safetensors")
    return not is_path or registry.folder_and_network(source)[1] is not None


def _check_plays_alike(
    so_far: Result, agent: int, factories: Sequence[Factory], now: str | None, path: str
) -> None:
    """Its matches decide where they can be played again for nothing, and else its signature."""
    plan, played, factory = so_far._plan, so_far._played, factories[agent]
    tasks = [task for task in played if agent in plan.table(task)]
    source, then = plan.sources[agent], plan.signatures[agent]
    is_digest = then is not None and then.startswith(DIGEST)
    if now is None or (is_digest and not tasks):  # code may be mended until it has a result
        return
    free = [t for t in tasks if all(_is_free(factories[other]) for other in plan.table(t))]
    cause = None if then in (None, now) else f"it was {then!r}, and is {now!r}"
    if free and concurrency_of(factory) is None:
        sample = free[: _SINGLE_DEALS if plan.block == 1 else 1]
        again = _played_again(plan, factories, sample, path, is_seeded=True)
        if again == [played[task].scores.tolist() for task in sample]:
            return
        if None not in again:
            failed = [f" ({outcome})" for outcome in again if isinstance(outcome, str)]
            differs = f"its stored matches now end otherwise{''.join(failed[:1])}"
            if again == _played_again(plan, factories, sample, path, is_seeded=False):
                raise ValueError(_refusal(path, source, differs))
            # An agent that does not keep to its seed differs even from itself.
            if not (stated_identity(factory) or plan.identities[agent].weights_sha256):
                cause = f"{differs}, or an agent at its table draws numbers that no seed decides"
    if cause:
        stated = (then or source).partition(", retries=")[0]
        advice = (
            f"If it plays as before, set identity = {stated!r} on its function, class or object"
        )
        raise ValueError(f"{_refusal(path, source, cause)}. {advice}")


def _refusal(path: str, source: str, cause: str) -> str:
    return (
        f"{path} was played by another agent than {source!r} is now: {cause}. "
        "Start a new run elsewhere, or put the old agent back"
    )


def _is_free(factory: Factory) -> bool:
    """A slow agent's moves may cost money, and only a text agent's are kept."""
    return concurrency_of(factory) is None or isinstance(factory, TextFactory)


def _played_again(
    plan: Plan, factories: Sequence[Factory], tasks: list[int], path: FilePath, is_seeded: bool
) -> list[Any]:
    """Of each task: the scores, or why they differ, or None if that cannot be found for free."""
    plan, file = dataclasses.replace(plan, luck=False), AnswerFile(path)
    outcomes: list[Any] = []
    for task in tasks:
        answers = answers_of(plan, task, file, may_ask=False)
        generators = seeded(plan.global_seed(task)) if is_seeded else contextlib.nullcontext()
        try:
            with answers.in_play(), generators:
                block = Table(plan, factories, task).block(record=False)
            outcomes.append(block and block.scores.tolist())
        except AgentError as error:
            outcomes.append(str(error))
        except NotKept as key:
            outcomes.append(f"a model is asked a new question, {key}" if answers.has_all else None)
    return outcomes
