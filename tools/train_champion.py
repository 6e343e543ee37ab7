"""Train a game's `champion-v2`, and put its weights into the package.

    python tools/train_champion.py GAME FOLDER

It widens `champion-v1`, and trains it in a league. In Rummy and Gin a response then learns to
exploit it, and joins the league for a second run. A third run has larger batches, and leans more on
the critic. Pay Me ends its first run with paired play-outs instead.

Each run is kept in FOLDER. Given the same FOLDER again, it goes on from the last checkpoint. The
play-outs keep none, and need about 16 GB. Another processor, or other versions than those of
constraints.txt, may round differently, and so give other weights.
"""

import argparse
import dataclasses
from pathlib import Path

from paired_play_outs import improved
from paynme_agents._core.profile import PROFILES
from paynme_agents.trained import TrainedPolicy, champion
from paynme_env import GAMES
from paynme_training import Settings, resume, train

WIDTH, FEATURE_VERSION = 64, 2
SHARED = {"reward": "match", "num_envs": 2048, "batch_size": 4096, "bonus_floor": 0.4}
SHARED |= {"workers": 1, "evaluations": 1, "eval_deals": 2}
POOL = {"pool_share": 0.1, "pool_size": 3, "pool_every": 8_000_000}

CLASSIC, THREE_THIRTEEN = "game=gin-classic", "game=three-thirteen"
FIRST = {
    "gin": {
        "opponent": (
            *["self"] * 18,
            "champion-v1",
            "greedy",
            "expert-v0",
            "styles:early_knocker",
            "styles:undercutter",
            "styles:gin_seeker",
        ),
        **POOL,
        "also": (
            *[CLASSIC] * 12,
            f"{CLASSIC} oklahoma=true gin_bonus=20 undercut_bonus=10 target=150",
            "oklahoma=true keep_taken=true",
        ),
        "also_share": 0.56,
        "steps": 40_000_000,
        "learning_rate": 0.001,
        "gae_lambda": 0.85,
        "entropy": 0.02,
        "doubt": 0.002,
    },
    "rummy": {
        "opponent": (
            *["self"] * 20,
            *["champion-v1"] * 2,
            "champion-v0",
            *["expert-v0"] * 2,
            "greedy",
            "styles:early_melder",
            "styles:long_holder",
        ),
        **POOL,
        "also": (
            *["players=4"] * 2,
            "players=3 many_melds=true",
            "players=6",
            "many_melds=true winner_collects=true target=100",
            "max_turns=24",
        ),
        "also_share": 0.2,
        "steps": 40_000_000,
        "learning_rate": 0.001,
        "gae_lambda": 0.9,
        "entropy": 0.03,
        "doubt": 0.001,
    },
    "pay-me": {
        "opponent": (*["self"] * 30, "greedy"),
        "also": (
            *["players=4"] * 3,
            *["players=4 rounds=5,6,7,8,9,10,11"] * 2,  # so that not all the matches keep step
            *["players=7"] * 3,
            *["players=7 rounds=4,5,6,7,8,9,10,11"] * 2,
            "players=3 ace_high=true wild_as_natural=false reshuffles=1",
            "players=5 lay_offs=false open_last_turn=true",
            "players=8 must_discard=true free_sets=true",
            *[THREE_THIRTEEN] * 3,
            f"{THREE_THIRTEEN} players=4",
        ),
        "also_share": 0.85,
        "steps": 30_000_000,
        "learning_rate": 0.0008,
        "gae_lambda": 0.6,
        "entropy": 0.01,
        "doubt": 0.0005,
    },
}
RESPONSE = {"steps": 6_000_000, "learning_rate": 0.0005, "doubt": 0}
# What the second run changes of the first. Its opponents join those of the first.
LONGER = {"steps": 70_000_000, "num_envs": 4096, "batch_size": 8192, "doubt": 0.0005}
LONGER |= {"pool_every": 10_000_000}
SECOND = {
    "gin": {"opponent": (), "learning_rate": 0.0008, "gae_lambda": 0.8, "entropy": 0.012},
    "rummy": {"opponent": ("expert-v0",) * 2, "gae_lambda": 0.85, "entropy": 0.015},
}
# Likewise for the third run.
LONGEST = {"num_envs": 8192, "batch_size": 16384, "doubt": 0.0003, "seed": 1}
LONGEST |= {"pool_every": 20_000_000}
THIRD = {
    "gin": {"opponent": ("self",) * 12, "steps": 170_000_000, "gae_lambda": 0.7, "entropy": 0.012},
    "rummy": {
        "opponent": (*["expert-v0"] * 3, *["greedy"] * 2),
        "steps": 150_000_000,
        "also_share": 0.25,
        "gae_lambda": 0.8,
        "entropy": 0.015,
    },
}


def loath_to_throw_back(policy, logits):
    """It rates the discard of the card that it has just taken lower by so much."""
    rules, name = policy.rules, "direct_score_weight"
    card_names = policy.architecture.build(rules).solver.card_names
    scores = policy.weights[name].copy()
    scores[sorted(rules.verbs).index("discard"), card_names.index("just_taken")] -= logits
    return dataclasses.replace(policy, weights={**policy.weights, name: scores})


def widened(rules):
    """It plays as `champion-v1` does, but is loath to throw back the card that it took."""
    old = champion(rules, version=1).policy
    wider = dataclasses.replace(old.architecture, width=WIDTH, feature_version=FEATURE_VERSION)
    weights = wider.build(rules).widened(old.weights)
    policy = dataclasses.replace(old, architecture=wider, weights=weights, features=None)
    return loath_to_throw_back(policy, 8)


def runs(game, folder):
    """Each one's folder and settings."""
    league, first, response = FIRST[game], folder / "first", folder / "response"
    yield first, league | {"init": folder / "start.safetensors"}
    if game in SECOND:
        as_in_league = {"gae_lambda": league["gae_lambda"], "entropy": league["entropy"] / 4}
        yield response, RESPONSE | as_in_league | {"init": first, "opponent": (str(first),)}
        opponents = *league["opponent"], *SECOND[game]["opponent"], str(response)
        second = league | LONGER | SECOND[game] | {"init": first, "opponent": opponents}
        yield folder / "second", second
        opponents = *league["opponent"], *THIRD[game]["opponent"]
        third = league | LONGEST | THIRD[game] | {"init": folder / "second", "opponent": opponents}
        yield folder / "third", third


def trained(game, folder, **changes):
    rules = GAMES[game]()
    folder.mkdir(parents=True, exist_ok=True)
    widened(rules).save(folder / "start.safetensors")
    for out, settings in runs(game, folder):
        if out.exists():
            resume(out, opponent=settings["opponent"])
        else:
            train(Settings(rules=rules, **SHARED | settings | changes), out)
    policy = TrainedPolicy.load(out)
    if game == "gin":  # long training brings that habit back, though dropping it loses no matches
        policy = loath_to_throw_back(policy, 4)
    return policy if game in SECOND else improved(policy)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("game", choices=list(FIRST))
    parser.add_argument("folder", type=Path)
    given = parser.parse_args()
    trained(given.game, given.folder).save(PROFILES[given.game].folder / "champion-v2.safetensors")


if __name__ == "__main__":
    main()
