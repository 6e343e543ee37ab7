"""Standard benchmarks: an agent against fixed opponents on fixed deals. See docs/own-agent.md."""

import contextlib
import functools
import importlib.metadata
import json
import os
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from paynme_agents import arena, estimates
from paynme_agents._core.profile import PROFILES, Protocol, Sitting
from paynme_agents._core.seats import Player, Table
from paynme_agents._core.torch_state import seeded
from paynme_agents.arena._report import interval_of_rate, labels, signed_interval, table_title
from paynme_agents.arena._resuming import rest_of
from paynme_agents.arena._run import Run, Running
from paynme_agents.base import Factory, RowsFailedError, act, concurrency_of, made_by
from paynme_agents.registry import AgentSpec, has_weights, identify, is_stored_as, name_of, resolve
from paynme_env import BatchEnv, Rules
from paynme_env._registry import game_name
from paynme_env._util.checks import shown, whole_number
from paynme_env._util.files import FilePath
from paynme_env._util.text import table_lines
from paynme_env.records import Identity

Row = dict[str, Any]

# The protocols:


class Pairing(NamedTuple):
    """One opponent at one of a protocol's tables. It makes one arena run, and one row."""

    sitting: Sitting
    opponent: str

    @property
    def label(self) -> str:
        return ", ".join(filter(None, (self.opponent, self.sitting.name)))

    def seats(self, agent: AgentSpec) -> list[AgentSpec]:
        return [agent, *[self.opponent] * (self.sitting.rules.players - 1)]

    def file(self, protocol: Protocol, folder: FilePath) -> Path:
        words = [protocol.name, *self.sitting.name.split(), self.opponent]
        return Path(folder, "-".join(words) + ".json")


def pairings(protocol: Protocol) -> list[Pairing]:
    return [Pairing(table, other) for table in protocol.sittings for other in protocol.opponents]


def protocols() -> dict[str, Protocol]:
    return {own.name: own for profile in PROFILES.values() for own in profile.protocols}


def _meant_by(name: str) -> tuple[Protocol, ...]:
    """One by its own name, or all of a game's, with the newest last."""
    known = {game: own.protocols for game, own in PROFILES.items()}
    known |= {own.name: (own,) for own in protocols().values()}
    if not isinstance(name, str) or (found := known.get(game_name(name.strip().lower()))) is None:
        raise ValueError(f"there is no protocol {shown(name)}; there are {', '.join(protocols())}")
    return found


def _figures_file(protocol: Protocol) -> Path:
    return PROFILES[protocol.rules.game].folder / f"{protocol.name}.json"


def _published(protocol: Protocol) -> dict[str, Any]:
    return json.loads(_figures_file(protocol).read_text(encoding="utf-8"))


def published(protocol: str) -> dict[str, dict[str, Row]]:
    """The built-in agents' figures on all of a protocol's deals: by agent, then by `label`."""
    return _published(_meant_by(protocol)[-1])["agents"]


def published_scores(protocol: str) -> dict[str, Row]:
    """Their `score` and `score_ci`, best first. None are published for the first protocols."""
    return _published(_meant_by(protocol)[-1]).get("scores", {})


# The result:


@dataclass(frozen=True)
class Rating:
    """What `rate` found. Print it for the tables, with the built-in agents' published figures."""

    protocol: Protocol
    results: tuple[arena.Result, ...]
    """One for each opponent at each table, table by table, with the agent first."""

    @property
    def score(self) -> estimates.Estimate:
        """How often the agent finished a match ahead of an opponent, in per cent.

        A tie counts half. Each of the `results` weighs the same, however many deals it has, so a
        part of a protocol estimates the same number as the whole.

        The 95% interval is Student's. The results share their deals, so all that one deal adds to
        the score is one sample. Among them they get 3.84 more deals, half won outright and half
        lost. So the interval stays open for an agent that wins or loses every match. With one deal
        it is 0 to 100.
        """
        found = estimates.mean_of_rates([result.ahead[:, 0] for result in self.results])
        return estimates.Estimate(100 * found.value, 100 * found.low, 100 * found.high)

    def _rows(self) -> list[Row]:
        rows = []
        for pairing, result in zip(pairings(self.protocol), self.results, strict=True):
            own, other = result.to_dict()["agents"][:2]
            ahead = estimates.rate(result.ahead[:, 0])
            where = {
                "opponent": other["full_name"],
                "opponent_weights_sha256": other["weights_sha256"],
                "label": pairing.label,
                "players": result.rules.players,
                "rules": result.rules.to_dict(),
                "deals": result.deals,
                "protocol_deals": pairing.sitting.deals,
            }
            more = {"ahead_rate": ahead.value, "ahead_rate_ci": [ahead.low, ahead.high]}
            rows.append(where | own | more)
        return rows

    def to_dict(self) -> dict[str, Any]:
        """The rating as `paynme rate --json` prints it. The keys are:

        - `protocol`, `seed` and `paynme_version`.
        - `score` and `score_ci`.
        - `opponents`: a row for each `opponent` at each table, with the agent's figures as in
          `arena.Result.to_dict`, and the `ahead_rate` that goes into the score. It also has the
          table's `players` and `rules`, the `deals` played of its `protocol_deals`, and a `label`
          that no other row has. A folder that paynme 0.2 began has no adjusted margins.
        - `rules`, `deals` and `protocol_deals`: those of the first table, which has the most deals.
        - `published` and `published_scores`: the built-in agents' rows by `label`, and scores.
        """
        protocol, score = self.protocol, self.score
        return {
            "format": "paynme-rating",
            "version": 1,
            "protocol": protocol.name,
            "score": score.value,
            "score_ci": [score.low, score.high],
            "rules": protocol.rules.to_dict(),
            "seed": protocol.seed,
            "deals": self.results[0].deals,
            "protocol_deals": protocol.deals,
            "paynme_version": importlib.metadata.version("paynme"),
            "opponents": self._rows(),
            "published": published(protocol.name),
            "published_scores": published_scores(protocol.name),
        }

    def __str__(self) -> str:
        summary, protocol = self.to_dict(), self.protocol
        own, name = summary["opponents"], labels(self.results[0].to_dict())[0]
        where = f"{len(protocol.sittings)} tables of {protocol.rules.title}"
        tables, deals = _by_table, f"up to {protocol.deals:,}"
        if len(protocol.sittings) == 1:
            where = f"{protocol.rules.title} for {protocol.rules.players}"
            tables, deals = _by_agent, f"{protocol.deals:,}"
        lines = [
            f"Protocol {protocol.name}, paynme {summary['paynme_version']}: {where}, "
            f"{deals} duplicate deals against each opponent, seed {protocol.seed}."
        ]
        if (played := summary["deals"]) < protocol.deals:
            lines.append(f"PARTIAL: {name} played only the first {played:,} of those deals.")
        for table in tables(protocol, summary, name):
            lines += ["", *table_lines(table, "<" + ">" * (len(table[0]) - 1))]
        hashes = {name: own[0]["weights_sha256"]}
        hashes |= {row["opponent"]: row["opponent_weights_sha256"] for row in own}
        lines += ["", *(f"SHA-256 of {who}'s weights: {sha}" for who, sha in hashes.items() if sha)]
        if faults := sum(row["faults"] for row in own):
            lines.append(f"{faults:,} of {name}'s moves were faults, and were played at random.")
        return "\n".join(lines).rstrip()

    __repr__ = __str__


_WINS, _AHEAD, _MARGIN, _ADJUSTED = (
    ("Matches won", "win_rate"),
    ("Ahead of an opponent", "ahead_rate"),
    ("Margin in points", "margin"),
    ("Luck-adjusted margin", "adjusted_margin"),
)


def _cells(rows: list[Row], figure: str) -> list[str]:
    cell = interval_of_rate if figure.endswith("rate") else signed_interval
    return ["-" if row.get(figure) is None else cell(row, figure) for row in rows]


def _scores(summary: Row, name: str) -> list[list[str]]:
    rows = {f"{agent} (published)": own for agent, own in summary["published_scores"].items()}
    return [["", "Score [95% interval]"]] + [
        [who, "{:.1f} [{:.1f}, {:.1f}]".format(own["score"], *own["score_ci"])]
        for who, own in ({name: summary} | rows).items()
    ]


def _by_table(protocol: Protocol, summary: Row, name: str) -> list[list[list[str]]]:
    """The scores, and then the agent's own figures at each table."""
    tables = [_scores(summary, name)]
    for sitting in protocol.sittings:
        rules = sitting.rules
        rows = [row for row in summary["opponents"] if row["rules"] == rules.to_dict()]
        title = f"{table_title(rules)}: {rows[0]['deals']:,} of {sitting.deals:,} deals"
        figures = [_WINS, *[_AHEAD] * (rules.players > 2), _MARGIN, _ADJUSTED]
        lines = [[words, *_cells(rows, figure)] for words, figure in figures]
        tables.append([[title, *(f"v {other}" for other in protocol.opponents)], *lines])
    return tables


def _by_agent(protocol: Protocol, summary: Row, name: str) -> list[list[list[str]]]:
    """With one table, each figure stands above the published ones."""
    agents = {name: summary["opponents"]} | {
        f"{agent} (published)": [rows.get(other, {}) for other in protocol.opponents]
        for agent, rows in summary["published"].items()
    }
    tables: list[list[list[str]]] = []
    for words, figure in (_WINS, _MARGIN, _ADJUSTED):
        head = [words + " [95% interval]" * (not tables), *(f"v {o}" for o in protocol.opponents)]
        lines = [[who, *_cells(rows, figure)] for who, rows in agents.items()]
        if measured := [line for line in lines if set(line[1:]) != {"-"}]:
            tables.append([head, *measured])
    return [*tables, _scores(summary, name)]


# Which protocol to play:


def _why_not(factory: Factory, rules: Rules) -> str | None:
    """The error of an agent that cannot be made for these rules, or make a first move.

    The position is none of a protocol's. A slow agent is not asked, since that may cost money.
    """
    table = Table(BatchEnv(rules, 1))
    table.step = table.env.reset(0)
    try:
        with seeded(0):
            player = Player(made_by(factory, rules, 0))
            if concurrency_of(factory) is None:
                table.seat(table.everyone, player)
                act(player.agent, *player._question(table, table.everyone))
    except RowsFailedError:
        return None
    except (Exception, SystemExit) as error:
        return f"{type(error).__name__}: {str(error)[:500]}"
    return None


def _unplayable(agent: AgentSpec, protocol: Protocol) -> str | None:
    """Words for a later table that the agent cannot play. At the first, the arena has better."""
    first, *later = protocol.sittings
    why_not = functools.partial(_why_not, resolve(agent))
    for sitting in later if later and not why_not(first.rules) else ():
        if cause := why_not(sitting.rules):
            table = table_title(sitting.rules)
            return (
                f"{protocol.name} has a table ({table}) that {name_of(agent)} cannot play: {cause}"
            )
    return None


def _chosen(name: str, agent: AgentSpec, out: FilePath | None) -> Protocol:
    meant = _meant_by(name)
    begun = [
        own
        for own in meant
        if out is not None and any(pairing.file(own, out).exists() for pairing in pairings(own))
    ]
    if len(begun) > 1:
        names = " and ".join(own.name for own in begun)
        raise ValueError(f"{out} has ratings under {names}: name the protocol to go on with")
    protocol = (begun or meant)[-1]
    if (cause := _unplayable(agent, protocol)) is None:
        return protocol
    if begun or len(meant) == 1:
        raise ValueError(f"{cause}. {_way_out(protocol)}")
    warnings.warn(f"{cause}. So it is rated under {meant[0].name}, for two", stacklevel=3)
    return meant[0]


def _way_out(protocol: Protocol) -> str:
    first = _meant_by(protocol.rules.game)[0].name
    return f"To rate it by the default rules for two alone, give --protocol {first}"


@contextlib.contextmanager
def _naming_the_way_out(protocol: Protocol, sitting: Sitting) -> Iterator[None]:
    """One move cannot show every way in which an agent is bound to the first table."""
    try:
        yield
    except arena.AgentError as error:
        if sitting != protocol.sittings[0] and error.game is not None:
            where = f"That was at a later table ({table_title(sitting.rules)})"
            error.args = (f"{error}. {where}. {_way_out(protocol)}",)
        raise


# Playing it:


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
    """Play an agent against a protocol's opponents, at its tables and on its deals.

    Where a protocol has several tables, the agent is first made for each, and asked for one move
    of another deal. If it fails only at a later table, it is refused before any match is played.
    A slow agent is made, but not asked.

    Args:
        agent: a name or a factory, as for `make_agent`.
        protocol: its name, such as "pay-me-2". A game's name means the one that `out` was begun
            under, or else the game's newest. If the agent cannot play all the tables of that, it
            means the game's first, with a warning.
        deals: play at most the first so many at each table. The output says so. The published
            figures beside it are always for all the deals.
        name: what the result calls the agent.
        out: a folder that keeps an arena result for each opponent and table. Given again, it is
            resumed, also with more deals. An agent that plays differently is refused it, as by
            `arena.resume`. For a language model, the command makes such a folder unasked, and finds
            it again.
        confirm: as in `arena.tournament`. It is called once, with all the unfinished tables.
        options: `jobs`, `ray`, `progress`, `on_fault` and `transcripts`, as in `arena.tournament`.
    """
    if unknown := options.keys() - {"jobs", "ray", "progress", "on_fault", "transcripts"}:
        raise ValueError(f"a protocol is fixed, so rate takes no {', '.join(sorted(unknown))}")
    chosen = _chosen(protocol, agent, out)
    longest = max(own.deals for own in _meant_by(protocol))
    most = whole_number("deals", longest if deals is None else deals, 1, longest)
    first = identify(agent, chosen.rules)
    plans = {
        own: arena.Planned(own.sitting.rules, own.seats(agent), min(most, own.sitting.deals))
        for own in pairings(chosen)
    }
    files = {} if out is None else {own: own.file(chosen, out) for own in plans}
    begun = {  # every file is checked before any is changed
        own: _rest_of(file, plans[own], chosen.seed, first, name, **options)
        for own, file in files.items()
        if file.exists()
    }
    transcripts = options.get("transcripts")
    is_finished = sum(isinstance(rest, arena.Result) for rest in begun.values()) == len(plans)
    if is_finished and transcripts is not None and not os.path.exists(transcripts):
        raise ValueError(f"the rating in {out} is finished, so there is nothing to transcribe")
    if confirm is not None:
        new = [plan for own, plan in plans.items() if own not in begun]
        confirm(new + [t for run in begun.values() if isinstance(run, Run) for t in run.planned()])
    if out is not None:
        Path(out).mkdir(parents=True, exist_ok=True)
    results = []
    for own, plan in plans.items():
        with _naming_the_way_out(chosen, own.sitting):
            if (rest := begun.get(own)) is not None:
                result = rest.finish() if isinstance(rest, Run) else rest
            else:
                names = [name_of(agent) if name is None else name, *map(name_of, plan.agents[1:])]
                how = {"names": names, "out": files.get(own), **options}
                result = arena.play(plan.agents, plan.rules, plan.deals, chosen.seed, **how)
        if rest is None and result.to_dict()["agents"][0]["weights_sha256"] != first.weights_sha256:
            raise ValueError(f"the weights of {first.full_name} changed while it was being rated")
        results.append(result)
    return Rating(chosen, tuple(results))


def _rest_of(
    file: Path,
    plan: arena.Planned,
    seed: int,
    identity: Identity,
    name: str | None,
    on_fault: str | None = None,
    **how: Any,
) -> Run | arena.Result:
    so_far, (agent, *opponents) = arena.load(file), plan.agents
    stored = so_far.to_dict()
    own, (source, *others) = stored["agents"][0], stored["sources"]
    is_named_alike = own["full_name"] == identity.full_name or is_stored_as(agent, own["full_name"])
    for what, is_same in (
        (f"agent, {own['full_name']}", is_stored_as(agent, source) and is_named_alike),
        ("agent's weights", has_weights(resolve(agent), identity, own["weights_sha256"])),
        ("protocol", (so_far.rules, stored["seed"], others) == (plan.rules, seed, opponents)),
    ):
        if not is_same:
            raise ValueError(f"{file} is a rating with another {what}: choose another folder")
    names = so_far.names if name is None else (name, *so_far.names[1:])
    running = Running(out=file, **how)
    return rest_of(
        so_far, [agent], running, on_fault, keeps_versions=False, deals=plan.deals, names=names
    )
