"""The manual's tables, each from the benchmarks' results. `write_tables.py` puts them in place."""

import functools
import json
import textwrap
from pathlib import Path

from paynme_agents import arena, quiz, rating, text_agent
from paynme_agents._core.profile import PROFILES
from paynme_agents.arena._report import table_title
from paynme_agents.costs import forecast
from paynme_agents.gym_envs import TextEnv
from paynme_agents.registry import identify
from paynme_agents.text._agent import prompt
from paynme_env import GAMES, Game, PayMeRules, rules_from_dict

RESULTS = Path(__file__).resolve().parents[1] / "benchmarks" / "results"


def _load(benchmark):
    return json.loads((RESULTS / f"{benchmark}.json").read_text(encoding="utf-8"))


def _table(head, rows):
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in (head, *rows)]
    return "\n".join([lines[0], "|" + "---|" * len(head), *lines[1:]])


def _by_game(entries, rows, corner=""):
    """A column for each game. `rows` maps a label to a function of that game's entry."""
    titles = [GAMES[game].title for game in entries]
    cells = [[label, *map(cell, entries.values())] for label, cell in rows.items()]
    return _table([corner, *titles], cells)


def _each_game(benchmark, kind):
    return {game: _load(benchmark)[f"{game} {kind}"] for game in GAMES}


def _rate(row, name="win_rate"):
    low, high = row[f"{name}_ci"]
    return f"{row[name]:.1%} ({100 * low:.1f}–{100 * high:.1f})"


def _signed(row, name="margin", digits=1):
    value, low, high = (f"{number:+z.{digits}f}" for number in (row[name], *row[f"{name}_ci"]))
    return f"{value} ({low} to {high})".replace("-", "−")


def _amount(number):
    return f"{number / 1e6:.1f} million" if number >= 1e6 else f"{float(f'{number:.3g}'):,.0f}"


def _times(ratio):
    return f"{ratio:.{0 if ratio >= 10 else 1 if ratio >= 2 else 2}f}×"


def _duration(seconds):
    unit, scale = ("ms", 1e3) if seconds >= 1e-4 else ("µs", 1e6)
    return f"{float(f'{seconds * scale:.2g}'):g} {unit}"


def machine():
    own = _load("speed")["bench"]["machine"]
    return (
        f"The machine has {own['cores']} shared virtual cores ({own['processor']}), with "
        f"{own['system']}, Python {own['python']} and Numba {own['numba']}."
    )


def move_times():
    processors = {_load("strength")[f"{game} time"]["machine"]["processor"] for game in GAMES}
    return (
        "A move's time is processor time in a large batch, on a shared virtual core "
        f"({' or '.join(sorted(processors))})."
    )


def _score(own):
    return "{:.1f} ({:.1f}–{:.1f})".format(own["score"], *own["score_ci"])


def _rated(game):
    """The entries of a game's newest protocol, by agent, best first."""
    name = PROFILES[game].protocols[-1].name
    return {agent: _load("strength")[f"{name} {agent}"] for agent in rating.published_scores(name)}


def _newest(kind, game):
    return identify(kind, GAMES[game]()).full_name


def scores():
    rows = []
    for game, profile in PROFILES.items():
        title, seconds = f"`{profile.protocols[-1].name}`", _load("strength")[f"{game} time"]
        for agent, own in _rated(game).items():
            wins, move = _rate(own["rows"]["greedy"]), _duration(seconds["seconds"][agent])
            rows.append([title, f"`{agent}`", f"**{_score(own)}**", wins, move])
            title = ""
    return _table(["Protocol", "Agent", "Score", "Wins for two against `greedy`", "A move"], rows)


def rating_times():
    timed = [own for game in GAMES for own in _rated(game).values() if own["seconds"]]
    times = ", ".join(f"{own['seconds']:.0f} s for `{own['protocol']}`" for own in timed)
    return f"Rating the newest champion takes this much processor time: {times}."


_TABLES_HEAD = ["Game", "Agent", "Against", "Deals", "Wins", "Margin"]


def _against(own):
    opponents = f"`{own['opponent'].rpartition(':')[2]}`"
    return opponents if own["players"] == 2 else f"{own['players'] - 1} × {opponents}"


def _tables(searching):
    """Each entry of one agent against copies of another, with its row's first cells."""
    for own in _load("strength").values():
        if "opponent" in own and ("search" in own["agent"]) == searching:
            game = table_title(rules_from_dict({"game": own["game"]})).partition(",")[0]
            where = game, f"`{own['agent']}`", _against(own), f"{own['deals']:,}"
            yield own, [*where, _rate(own), _signed(own)]


def targets():
    def row(game, agent, opponent, own):
        return own, [game, f"`{agent}`", opponent, f"{own['deals']:,}", _rate(own), _signed(own)]

    found = list(_tables(searching=False))
    for game, kind in GAMES.items():
        for agent, entry in _rated(game).items():
            for other, target in entry["targets"].items():
                own = entry["rows"][other] | {"target": target}
                found.append(row(kind.title, agent, f"`{other}`", own))
    for game, opponent, entries in (
        ("Gin", "[OpenSpiel's bot](open-spiel.md)", _load("open_spiel")),
        ("Three Thirteen", "`greedy`", _load("house_rules")["strength"]["agents"]),
    ):
        agent = max(name for name in entries if name.startswith("champion"))
        found.append(row(game, agent, opponent, entries[agent]))
    rows = []
    for own, cells in sorted(found, key=lambda pair: pair[1][:2]):
        (low, high), target = own["win_rate_ci"], own.get("target")
        verdict = target and ("met" if low > target else "missed" if high < target else "open")
        rows.append([*cells, f"{target:.1%}: {verdict}" if target else ""])
    return _table([*_TABLES_HEAD, "Target"], rows)


def searches():
    rows = []
    for own, cells in _tables(searching=True):
        times = _load("strength")[f"{own['game']} search time"]
        kinds = "seconds", "seconds_of_99_in_100"
        rows.append([*cells, *(_duration(times[kind][own["agent"]]) for kind in kinds)])
    return _table([*_TABLES_HEAD, "A move", "99 in 100"], rows)


def search_gains():
    rows = [
        [
            GAMES[own["game"]].title + f", {own['players']} players" * (own["players"] > 2),
            f"`{own['champion']}`",
            f"{own['matches']:,}",
            _rate(own),
            _rate(own, "estimate"),
            f"{own['departures']:.1%}",
            _duration(own["seconds"]),
            _duration(own["seconds_of_99_in_100"]),
        ]
        for own in _load("search_gain").values()
    ]
    head = ["Game", "Against", "Matches", "Wins, counted", "Wins, estimated", "Moves changed"]
    return _table([*head, "A move", "99 in 100"], rows)


def _of_few(row):
    low, high = row["rate_ci"]
    return f"{row['rate']:.2%} ({100 * low:.2f}–{100 * high:.2f})"


def blunders():
    rows = [
        [
            f"`{own['agent']}`",
            name.removesuffix(f" {own['agent']}"),
            f"{own['decisions']:,}",
            _of_few(own),
            _of_few(own["throwbacks"]) if "throwbacks" in own else "",
        ]
        for name, own in _load("blunders").items()
    ]
    return _table(["Agent", "Table", "Decisions", "Blunders", "Takes thrown back"], sorted(rows))


def against_the_bot():
    rows = [
        [f"`{name}`", f"{own['deals']:,}", _rate(own), _signed(own)]
        for name, own in sorted(_load("open_spiel").items(), key=lambda row: row[1]["win_rate"])
    ]
    return _table(["Agent", "Deals", "Matches won", "Margin"], rows)


def headline():
    row = next(row for row in _load("speed")["bench"]["rows"] if row["work"] == "BatchEnv, Gin")
    wins = _load("open_spiel")["expert-v0"]["win_rate"]
    return (
        f"On the same game, gin rummy, `BatchEnv` makes **{row['ratio']:.0f} times OpenSpiel's "
        f"steps** on one core, and `expert` wins\n{wins:.0%} "
        "of matches against [OpenSpiel's bot](docs/open-spiel.md#against-openspiels-bot)."
    )


def strength_in_brief():
    def score(kind):
        return lambda game: _score(_rated(game)[_newest(kind, game)])

    rows = {
        "[`champion`](docs/agents.md#champion), a trained network": score("champion"),
        "[`expert`](docs/agents.md), a script that counts cards": score("expert"),
        "[`greedy`](docs/agents.md#greedy), the fixed yardstick": score("greedy"),
    }
    corner = "[Score](docs/own-agent.md#the-rating) of `paynme rate` (95% interval)"
    wins = [f"{_load('training')[game]['win_rate']:.0%} in {GAMES[game].title}" for game in GAMES]
    return (
        f"{_by_game({game: game for game in GAMES}, rows, corner)}\n\n"
        "The score is how often an agent finishes ahead of those three, in per cent, over several "
        "tables.\n[Your own run](docs/training.md) of one minute wins this share of matches for "
        f"two against `greedy`: {', '.join(wins)}."
    )


def speed():
    rows = [
        [row["work"], _amount(row["per_second"]), _times(row["ratio"] or 1), row["peer"] or ""]
        for row in _load("speed")["bench"]["rows"]
    ]
    return _table(["Work", "A second", "Ratio", "To"], rows)


def speed_in_brief():
    rows = {row["work"]: row for row in _load("speed")["bench"]["rows"]}

    def cell(work):
        def of(title):
            row = rows[f"{work}, {title}"]
            return f"{_amount(row['per_second'])} ({_times(row['ratio'])})"

        return of

    titles = {game: kind.title for game, kind in GAMES.items()}
    cells = {"`BatchEnv`": cell("BatchEnv"), "PettingZoo": cell("PettingZoo")}
    return _by_game(titles, cells, "Steps a second on one core (times OpenSpiel's gin rummy)")


def three_thirteen():
    rows = [
        [f"`{name}`", f"{own['deals']:,}", _rate(own), _signed(own)]
        for name, own in _load("house_rules")["strength"]["agents"].items()
    ]
    return _table(["Agent", "Deals", "Wins", "Margin"], rows)


def house_speed():
    ratios = _load("house_rules")["speed"]["ratios"]
    return _table(["Rules", "Speed"], [[name, _times(ratio)] for name, ratio in ratios.items()])


def footprint():
    entries = _each_game("speed", "footprint")
    steps = _amount(next(iter(entries.values()))["steps"]).replace(".0", "")
    rows = {
        "The cost of a step at 65,536 games, over that at 4,096": lambda own: _times(
            own["large_batch_cost"]
        ),
        "A game's state": lambda own: f"{own['state_bytes']:,} bytes",
        f"Growth in resident memory over {steps} steps": lambda own: (
            f"{own['megabytes_grown']:z.1f} MB"
        ),
    }
    return _by_game(entries, rows)


def history():
    rows = {
        "A recurrent agent": lambda own: _times(own["recurrent"]),
        "One that also reads every event": lambda own: _times(own["reading"]),
    }
    return _by_game(_each_game("speed", "history"), rows, "Time, over a stateless agent's")


def example_forecast():
    seats = [text_agent(str), "greedy"]
    return f"```text\n{forecast([arena.Planned(PayMeRules(), seats, arena.DEFAULT_DEALS)])}\n```"


def forfeits():
    def cost(**options):
        env = TextEnv(retries=0, **options)
        env.reset(seed=0)
        return f"{-env.step('')[1]:,.0f}"

    rows = []
    for reward in ("margin", "points", "win", "coach"):
        cells = [
            f"{cost(game=game, reward=reward, **one)} / {cost(game=game, reward=reward)}"
            for game, one in (
                ("pay-me", {"rounds": (1,)}),
                ("rummy", {"max_rounds": 1}),
                ("gin", {"max_rounds": 1}),
            )
        ]
        rows.append([f'`reward="{reward}"`', *cells])
    return _table(["One round / a whole match", "Pay Me", "Rummy", "Gin"], rows)


def example_prompt():
    game = Game.from_deal(PayMeRules(), ["9H 9S KD", "4C 6D QS"], "QD", stock="7H 9D")
    for action in ("draw stock", "discard KD", "draw stock", "discard 9D", "draw discard"):
        game.step(action)
    text = prompt(game.rules, game.events(0), game.observe(0), game.legal_actions())
    text = text[: text.index("RULES")] + "RULES\n…\n\n" + text[text.index("YOUR ANSWER") :]
    lines = (textwrap.fill(line, 110, subsequent_indent="  ") for line in text.splitlines())
    return "```text\n" + "\n".join(lines) + "\n```"


def protocols():
    def table(own):
        return f"{table_title(own.rules)}: {own.deals:,}"

    rows = [
        [
            f"`{own.name}`",
            "<br>".join(map(table, own.sittings)),
            ", ".join(f"`{name}`" for name in own.opponents),
            own.seed,
        ]
        for own in sorted(rating.protocols().values(), key=lambda own: -int(own.name[-1]))
    ]
    return _table(
        ["Protocol", "Tables, and deals against each opponent", "Opponents", "Seed"], rows
    )


def example_rating():
    printed = str(rating.rate("expert", "pay-me", 10, name="mine"))
    return "```text\n" + "\n\n".join(printed.split("\n\n")[:3]) + "\n```"


def first_run():
    rows = [
        [f"`paynme {own['command']}`", f"{own['cold']:.1f} s", f"{own['warm']:.1f} s"]
        for own in _load("speed").values()
        if "command" in own
    ]
    return _table(["Command", "Empty cache", "Full cache"], rows)


def compilers():
    found = _load("compilers")["arena"]["compilers"]
    names = {
        "paynme": "Ours",
        "widened": "`numba.njit`, with integers widened",
        "plain": "`numba.njit`",
    }
    rows = []
    for compiler, name in names.items():
        own = found[compiler]
        ratios = [f"{own[k] / found['paynme'][k]:.2f}×" for k in ("cold", "random", "greedy")]
        rows.append([name, f"{own['cold']:.1f} s", *ratios])
    rates = [f"Steps a second, `{agent}`" for agent in ("random", "greedy")]
    return _table(["Compiler", "First run", "Against ours", *rates], rows)


def solver():
    entries = _load("solver")
    agreement = entries.pop("agreement")
    rows = [[f"`{name}`", _duration(own["seconds"]), own["hand"]] for name, own in entries.items()]
    return (
        f"{_table(['Function', 'Slowest found', 'That hand'], rows)}\n\n"
        f"`deadwood` and OpenSpiel's `min_deadwood` agree on {agreement['agreed']:,} of "
        f"{agreement['hands']:,} random 10-card hands."
    )


def training():
    rows = [
        [
            GAMES[game].title,
            _amount(own["steps"]),
            f"{own['deals']:,}",
            _rate(own),
            f"{own['environment_share']:.0%}",
        ]
        for game, own in _load("training").items()
        if game in GAMES
    ]
    head = [
        "One minute",
        "Steps",
        "Deals",
        "Wins against `greedy`",
        "Time in games, opponent, features",
    ]
    return _table(head, rows)


def training_speed():
    rows = {
        "Self-play steps a second, on two cores": lambda own: _amount(own["steps"][1]),
        "Over 0.2's, on one core": lambda own: _times(own["steps"][0] / own["earlier_steps"]),
        "Over 0.2's, on two cores": lambda own: _times(own["steps"][1] / own["earlier_steps"]),
        "The kernels over torch, on one core": lambda own: _times(
            own["steps"][0] / own["in_torch_steps"]
        ),
        "Speed kept while one of two cores is taken": lambda own: f"{own['busy']:.0%}",
        "Memory of the largest worker": lambda own: f"{own['memory'] / 1e6:.0f} MB",
        "`SelfPlayEnv`'s steps over `BatchEnv`'s": lambda own: f"{own['layer']:.0%}",
        "The same with `history=32`": lambda own: f"{own['history']:.0%}",
        "`champion`'s moves over 0.2's": lambda own: _times(own["champion"]),
        "A loop of `random` and `BatchEnv` over 0.2's": lambda own: _times(own["random"]),
    }
    entries = _load("training_speed")
    cells = [[name, *(cell(entries[game]) for game in GAMES)] for name, cell in rows.items()]
    return _table(["", *(kind.title for kind in GAMES.values())], cells)


def gpu():
    entries = sorted(_load("gpu").values(), key=lambda own: own["width"])
    first, heads = entries[0], ["One core", "GPU, default settings", "GPU, large batches"]
    rows = [
        [f"{GAMES[own['game']].title}, width {own['width']}", *map(_amount, own["steps"].values())]
        for own in entries
    ]
    machine = f"The machine has one {first['gpu']}, and {first['machine']['cores']} cores."
    return f"{_table(['Steps a second', *heads], rows)}\n\n{machine}"


def self_play():
    rows = [
        [
            f"{GAMES[own['game']].title}, {own['minutes']:g} minutes, `{own['reward']}`",
            _amount(own["steps"]),
            f"`{own['opponent']}`",
            _rate(own),
            ", ".join(f"{share:.1%}" for share in own["by_seed"]),
        ]
        for name, own in _load("self_play").items()
        if name.startswith("scratch")
    ]
    return _table(["Run", "Steps", "Against", "Wins", "By seed"], rows)


def exploits():
    rows = [
        [
            GAMES[own["rules"]["game"]].title,
            f"`{own['agent']}`",
            _amount(own["steps"]),
            f"{own['deals']:,}",
            f"`{own['start']['agent']}`, {_rate(own['start'])}" if own["start"] else "scratch",
            _rate(own),
        ]
        for name, own in _load("self_play").items()
        if name.startswith("exploit")
    ]
    return _table(
        ["Game", "Against", "Steps", "Deals", "Its start wins", "The response wins"], rows
    )


def own_network():
    own = _load("training")["own network"]
    return (
        f"After the first command's {own['seconds']:.0f} s it wins {_rate(own)} of Pay Me matches "
        "against `greedy`.\n`python benchmarks/training.py own FOLDER` measures that."
    )


def examples():
    entries = _load("examples")
    rows = [
        [f"`{name}.py`", _amount(own["curve"][-1]["moves"]), _rate(own)]
        for name, own in entries.items()
    ]
    first = next(iter(entries.values()))
    head = f"After {first['settings']['minutes']:g} minutes on one core"
    wins = f"Matches won against `greedy`, in {first['deals']:,} deals"
    return _table([head, "Moves", wins], rows)


def curves():
    rows = [
        [f"`{name.split()[1]}`", _amount(own["steps"]), own["seeds"], _rate(own)]
        for name, own in _load("training").items()
        if name.startswith("curves")
    ]
    return _table(["Network", "Steps", "Seeds", "Wins against `greedy`"], rows)


def illegal_moves():
    entries = _each_game("illegal_moves", "ppo")
    first = next(iter(entries.values()))
    rows = {
        f"`illegal_penalty={penalty}`": lambda own, key=penalty: f"{own['shares'][key]:.0%}"
        for penalty in first["shares"]
    }
    corner = f"Illegal moves in the last {first['last']:,} of {first['steps']:,} steps"
    return _by_game(entries, rows, corner)


def coach():
    def accused(player):
        def cell(own):
            found, decisions = own[player]["mistakes"], own[player]["decisions"]
            return f"{100 * found / decisions:.1f} ({found} in {decisions:,})"

        return cell

    def review_time(player):
        return lambda own: f"{100 * own[player]['seconds'] / own[player]['decisions']:.0f} s"

    def follower(own):
        says_nothing = own["follower"]["win_rate_ci"] == [0, 1]
        return "too noisy to say" if says_nothing else _rate(own["follower"])

    rows = {
        "First hint: median and slowest": lambda own: ", ".join(
            _duration(own["first_hint"][name]) for name in ("median", "slowest")
        ),
        "Finished hints that overrule the champion": lambda own: (
            "{departures} in {decisions:,}".format(**own["follower"])
        ),
        "Their follower's estimated win rate": follower,
        "Mistakes in 100 of `champion`'s decisions": accused("champion"),
        "Mistakes in 100 of `greedy`'s": accused("greedy"),
        "Time to review 100 of `champion`'s decisions": review_time("champion"),
        "Time to review 100 of `greedy`'s": review_time("greedy"),
    }
    return _by_game(_each_game("coach", "review"), rows)


def chances():
    def came_true(view, band):
        return lambda own: "{said:.0%}: {won:.0%} ({:.0f}–{:.0f})".format(
            *(100 * end for end in own[view]["bands"][band]["won_ci"]), **own[view]["bands"][band]
        )

    entries, rows = _each_game("chances", "graph"), {}
    first = next(iter(entries.values()))
    for view, words in (("seat", "One seat's view"), ("all", "All cards")):
        for index, band in enumerate(first[view]["bands"]):
            rows["{}, from {:.0%} to {:.0%}".format(words, *band["band"])] = came_true(view, index)
    rows["Time for the first graph, and a later one"] = lambda own: ", ".join(
        _duration(own["seat"]["seconds"][name]) for name in ("first", "median")
    )
    rows["Time to read 2,000 matches for sorting"] = lambda own: f"{own['seconds_to_sort']:.1f} s"
    return _by_game(entries, rows, f"{first['matches']} matches each")


def luck():
    rows = {
        "Deals": lambda own: f"{own['deals']:,}",
        "Ratio, with its bootstrap interval": lambda own: "{:.2f} ({:.2f}–{:.2f})".format(
            own["ratio"], *own["ratio_ci"]
        ),
        "Adjusted margin less the raw one": lambda own: _signed(own, "gap"),
        "Time for 1,000 deals": lambda own: f"{own['seconds']['adjusted']:.1f} s",
        "The same with `--no-luck`": lambda own: f"{own['seconds']['raw']:.1f} s",
    }
    return _by_game(_each_game("arena", "luck"), rows)


def coverage():
    entries = {GAMES[game].title: own for game, own in _each_game("arena", "coverage").items()}
    entries["Short Pay Me for seven"] = last = _load("arena")["seven"]
    rows = [
        [name.replace("_", " ").capitalize(), *(f"{e['held'][name]:.1%}" for e in entries.values())]
        for name in last["held"]
    ]
    return _table([f"{last['repeats']} runs of {last['deals']} deals", *entries], rows)


def simulated_coverage():
    own = _load("arena")["simulated"]
    shares = own["held"].values()
    return (
        f"In {len(shares)} simulated cases of {own['repeats']:,} samples each, the intervals held "
        f"the truth {min(shares):.1%} to {max(shares):.1%} of the time.\n"
        "`benchmarks/results/arena.json` lists each case."
    )


def level():
    rows = [
        [GAMES[name.split()[0]].title, f"{own['deals']:,}", f"{own['standard_errors']:.1f}"]
        for name, own in _load("arena").items()
        if name.endswith("level")
    ]
    return _table(["Game", "Deals", "The widest gap between two, in standard errors"], rows)


def exact_exploitability():
    rows = [
        [
            f"`{own['preset']}`",
            f"`{own['agent']}`" + ", mixed" * own["mixed"],
            f"{own['exploitability']:.3f}",
            f"{own['information_states']:,}",
            f"{own['seconds']:.0f} s",
            f"{own['peak_bytes'] / 1e9:.1f} GB",
        ]
        for own in sorted(
            _exploitability("exact"), key=lambda own: (own["preset"], -own["exploitability"])
        )
    ]
    head = ["Game", "Agent", "Exploitability", "Information states", "Processor time", "Memory"]
    return _table(head, rows)


def _exploitability(kind):
    return [own for name, own in _load("exploitability").items() if name.startswith(f"{kind} ")]


def self_play_exploitability():
    rows = [
        [
            f"`{own['preset']}`",
            _amount(own["steps"]),
            f"{own['entropy']:g}",
            f"{own['doubt']:g}",
            f"{own['best_move']:.3f}",
            "not measured" if own["mixed"] is None else f"{own['mixed']:.3f}",
        ]
        for own in _exploitability("self-play")
    ]
    return _table(["Game", "Steps", "`entropy`", "`doubt`", "At its best move", "Mixed"], rows)


def share_of_exact():
    rows = [
        [
            f"`{own['preset']}`",
            "the self-play run" if own["agent"] == "self-play" else f"`{own['agent']}`",
            _amount(own["steps"]),
            _signed(own["start"], digits=2),
            _signed(own, digits=2),
            f"{own['exact']:.3f}",
            _rate(own, "share"),
        ]
        for own in _exploitability("share")
    ]
    head = ["Game", "Against", "Steps", "Its start wins", "The response wins", "Exact", "Share"]
    return _table(head, rows)


def _quizzes(kind):
    return _each_game("quiz", kind)


def quiz_report():
    asked = quiz.load("gin")
    answers = [quiz.Answer(*pair) for pair in enumerate(asked.built_in["greedy"])]
    result = quiz.Result(asked, "greedy", identify("greedy", asked.rules), answers)
    return f"```text\n{result.report(worst=1)}\n```"


def quiz_values():
    return _by_game(
        _quizzes("values"),
        {
            "The newest quiz": lambda own: f"`{own['quiz']}`",
            "Its judge": lambda own: f"`{own['judge']}`",
            "Questions": lambda own: f"{own['questions']:,}",
            "The best move's lead over the second: the median": lambda own: (
                f"{own['median_lead']:.2f}"
            ),
            "Its standard error: the median": lambda own: f"{own['median_error']:.2f}",
            "Leads of over two standard errors": lambda own: f"{own['sure']:.0%}",
            "The mean lead in the first questions": lambda own: (
                f"{own['stated']:+.2f} in {own['rechecked']}"
            ),
            "The same, played to the round's end": lambda own: _signed(own, "found", 2),
        },
    )


def quiz_agents():
    leagues = _quizzes("ratings")
    entries = {game: own | {"league": leagues[game]} for game, own in _quizzes("agents").items()}

    def cell(name, own):
        if name not in own["agents"]:
            return ""
        lost, rating = own["agents"][name]["points_lost"], own["league"]["agents"][name]["rating"]
        return f"{lost:.2f}, {rating:+z.0f}".replace("-", "−")

    def mean_loss(name):
        rows = [own["agents"][name] for own in entries.values() if name in own["agents"]]
        return sum(row["points_lost"] for row in rows) / len(rows)

    rows = {
        "**Rank correlation**": lambda own: "**{:.2f}** ({:.2f}–{:.2f})".format(
            own["correlation"], *own["correlation_ci"]
        ),
        "Agents": lambda own: len(own["agents"]),
        "Deals for each pair": lambda own: own["league"]["deals"],
    }
    names = sorted({name: 0 for own in entries.values() for name in own["agents"]}, key=mean_loss)
    return _by_game(entries, rows | {name: functools.partial(cell, name) for name in names})


def quiz_flattery():
    return _by_game(
        _quizzes("flattery"),
        {
            "By the quiz": lambda own: _signed(own, "stated", 2),
            "By `expert`'s play-outs": lambda own: _signed(own, "found", 2),
            "The difference": lambda own: _signed(own, "flattery", 2),
        },
        corner="The judge's lead over `expert`, in points a question",
    )
