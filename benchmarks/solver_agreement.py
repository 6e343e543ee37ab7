"""Compare the solver with OpenSpiel's `min_deadwood` on random 10-card Rummy hands."""

import sys

from common import SEED, save
from paynme_agents.speed import as_counts, open_spiel_deadwoods, random_hands
from paynme_env import RummyRules, melds

HANDS = 100_000

if __name__ == "__main__":
    rules = RummyRules()
    hands = random_hands(rules.deck, 10, HANDS, SEED)
    ours = melds.deadwood(as_counts(hands), rules.meld_rules())
    agreed = int((ours == open_spiel_deadwoods(hands.tolist())).sum())
    print(f"{agreed:,} of {HANDS:,} hands agree")
    save("solver", "agreement", {"hands": HANDS, "agreed": agreed})
    sys.exit(agreed != HANDS)
