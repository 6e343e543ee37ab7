"""Standard benchmarks: an agent against fixed opponents on fixed deals. See docs/own-agent.md."""

import functools
import importlib.metadata
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from paynme_agents import arena
from paynme_agents._core.profile import PROFILES, Protocol
from paynme_agents.arena._report import interval_of_rate, labels, signed_interval
from paynme_agents.arena._resuming import rest_of
from paynme_agents.arena._run import Run, Running
from paynme_agents.registry import AgentSpec, has_weights, identify, is_stored_as, name_of, resolve
from paynme_env._registry import game_name
from paynme_env._util.checks import shown, whole_number
from paynme_env._util.files import FilePath
from paynme_env._util.text import table_lines
from paynme_env.records import Identity


def protocols() -> dict[str, Protocol]:
    return {own.name: own for profile in PROFILES.values() for own in profile.protocols}


def _protocol(name: str) -> Protocol:
    """By its own name, or a game's newest."""
    known = {game: own.protocols[-1] for game, own in PROFILES.items()} | protocols()
    if not isinstance(name, str) or (found := known.get(game_name(name.strip().lower()))) is None:
        raise ValueError(f"there is no protocol {shown(name)}; there are {', '.join(protocols())}")
    return found


def _figures_file(protocol: Protocol) -> Path:
    return PROFILES[protocol.rules.game].folder / f"{protocol.name}.json"


def published(protocol: str) -> dict[str, dict[str, dict[str, Any]]]:
    """The built-in agents' figures on all of a protocol's deals: by agent, then by opponent."""
    return json.loads(_figures_file(_protocol(protocol)).read_text(encoding="utf-8"))["agents"]


@dataclass(frozen=True)
class Rating:
    """What `rate` found. Print it for the tables, with the built-in agents' published figures."""

    protocol: Protocol
    results: tuple[arena.Result, ...]
    """One for each opponent, with the agent first."""

    def to_dict(self) -> dict[str, Any]:
        """The rating as `paynme rate --json` prints it.

        The keys are `protocol`, `rules`, `seed`, `deals`, `protocol_deals`, `paynme_version`,
        `published` and `opponents`. The last has the agent's row against each `opponent`, as in
        `arena.Result.to_dict`.
        """
        protocol, rows = self.protocol, []
        for result in self.results:
            own, other = result.to_dict()["agents"]
            hashed = {"opponent_weights_sha256": other["weights_sha256"]}
            rows.append({"opponent": other["full_name"], **hashed, **own})
        return {
            "format": "paynme-rating",
            "version": 1,
            "protocol": protocol.name,
            "rules": protocol.rules.to_dict(),
            "seed": protocol.seed,
            "deals": self.results[0].deals,
            "protocol_deals": protocol.deals,
            "paynme_version": importlib.metadata.version("paynme"),
            "opponents": rows,
            "published": published(protocol.name),
        }

    def __str__(self) -> str:
        summary, protocol = self.to_dict(), self.protocol
        own, name = summary["opponents"], labels(self.results[0].to_dict())[0]
        played, deals = summary["deals"], f"{protocol.deals:,} duplicate deals"
        lines = [
            f"Protocol {protocol.name}, paynme {summary['paynme_version']}: {protocol.rules.title} "
            f"for {protocol.rules.players}, {deals} against each opponent, seed {protocol.seed}."
        ]
        if played < protocol.deals:
            lines.append(f"PARTIAL: {name} played only the first {played:,} of those deals.")
        agents = {name: own} | {
            f"{agent} (published)": [rows.get(opponent) for opponent in protocol.opponents]
            for agent, rows in summary["published"].items()
        }
        for title, cell in (
            ("Matches won [95% interval]", functools.partial(interval_of_rate, name="win_rate")),
            ("Margin in points", functools.partial(signed_interval, name="margin")),
        ):
            table = [[title, *(f"v {opponent}" for opponent in protocol.opponents)]]
            table += [[who, *(cell(r) if r else "-" for r in rows)] for who, rows in agents.items()]
            lines += ["", *table_lines(table, "<" + ">" * len(protocol.opponents))]
        hashes = {name: own[0]["weights_sha256"]}
        hashes |= {row["opponent"]: row["opponent_weights_sha256"] for row in own}
        lines += ["", *(f"SHA-256 of {who}'s weights: {sha}" for who, sha in hashes.items() if sha)]
        if faults := sum(row["faults"] for row in own):
            lines.append(f"{faults:,} of {name}'s moves were faults, and were played at random.")
        return "\n".join(lines).rstrip()

    __repr__ = __str__


def rate(
    agent: AgentSpec,
    protocol: str = "pay-me",
    deals: int | None = None,
    *,
    name: str | None = None,
    out: FilePath | None = None,
    confirm: arena.Confirm | None = None,
    **options: Any,
) -> Rating:
    """Play an agent against a protocol's opponents, on its deals.

    Args:
        agent: a name or a factory, as for `make_agent`.
        protocol: its name, such as "pay-me-1". A game's name means its newest.
        deals: play only the first so many. The output says so. The published figures beside it are
            always for all the deals.
        name: what the result calls the agent.
        out: a folder that keeps an arena result for each opponent. Given again, it is resumed, also
            with more deals. An agent that plays differently is refused it, as by `arena.resume`.
            For a language model, the command makes such a folder unasked, and finds it again.
        confirm: as in `arena.tournament`. It is called once, with all the unfinished tables.
        options: `jobs`, `ray`, `progress`, `on_fault` and `transcripts`, as in `arena.tournament`.
    """
    chosen = _protocol(protocol)
    deals = whole_number("deals", chosen.deals if deals is None else deals, 1, chosen.deals)
    if unknown := options.keys() - {"jobs", "ray", "progress", "on_fault", "transcripts"}:
        raise ValueError(f"a protocol is fixed, so rate takes no {', '.join(sorted(unknown))}")
    first = identify(agent, chosen.rules)
    files = {
        opponent: None if out is None else Path(out, f"{chosen.name}-{opponent}.json")
        for opponent in chosen.opponents
    }
    begun = {  # every file is checked before any is changed
        opponent: _rest_of(file, chosen, deals, agent, first, name, **options)
        for opponent, file in files.items()
        if file is not None and file.exists()
    }
    transcripts = options.get("transcripts")
    is_finished = sum(isinstance(rest, arena.Result) for rest in begun.values()) == len(files)
    if is_finished and transcripts is not None and not os.path.exists(transcripts):
        raise ValueError(f"the rating in {out} is finished, so there is nothing to transcribe")
    if confirm is not None:
        new = [arena.Planned(chosen.rules, [agent, o], deals) for o in files if o not in begun]
        confirm(new + [t for run in begun.values() if isinstance(run, Run) for t in run.planned()])
    if out is not None:
        Path(out).mkdir(parents=True, exist_ok=True)
    results = []
    for opponent, file in files.items():
        if (rest := begun.get(opponent)) is not None:
            result = rest.finish() if isinstance(rest, Run) else rest
        else:
            names = [name_of(agent) if name is None else name, opponent]
            settings = {"names": names, "luck": False, "out": file}
            result = arena.play(
                [agent, opponent], chosen.rules, deals, chosen.seed, **settings, **options
            )
            if result.to_dict()["agents"][0]["weights_sha256"] != first.weights_sha256:
                raise ValueError(
                    f"the weights of {first.full_name} changed while it was being rated"
                )
        results.append(result)
    return Rating(chosen, tuple(results))


def _rest_of(
    file: Path,
    protocol: Protocol,
    deals: int,
    agent: AgentSpec,
    identity: Identity,
    name: str | None,
    on_fault: str | None = None,
    **how: Any,
) -> Run | arena.Result:
    so_far = arena.load(file)
    stored = so_far.to_dict()
    own = stored["agents"][0]
    is_named_alike = own["full_name"] == identity.full_name or is_stored_as(agent, own["full_name"])
    for what, is_same in (
        ("agent", is_stored_as(agent, stored["sources"][0]) and is_named_alike),
        ("agent's weights", has_weights(resolve(agent), identity, own["weights_sha256"])),
        ("protocol", (so_far.rules, stored["seed"]) == (protocol.rules, protocol.seed)),
    ):
        if not is_same:
            raise ValueError(f"{file} is a rating with another {what}: choose another folder")
    names = so_far.names if name is None else (name, *so_far.names[1:])
    running = Running(out=file, **how)
    return rest_of(
        so_far, [agent], running, on_fault, keeps_versions=False, deals=deals, names=names
    )
