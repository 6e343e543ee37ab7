"""The columns that version 2 of the solver features adds, from an observation, card by card."""

import itertools
import math

import numpy as np

from naive.rummy import leftovers, value
from paynme_env import cards, melds

SUITED, JOKER = range(52), 52
ROUND_POINTS = {"pay-me": 18, "rummy": 80, "gin": 25}


def listed(counts):
    return [card for card, count in enumerate(counts) for _ in range(count)]


def are_mates(a, b):
    return a != b and a % 13 == b % 13


def are_near(a, b, steps=2):
    return a // 13 == b // 13 and 0 < abs(a - b) <= steps


def are_partners(a, b):
    return are_mates(a, b) or are_near(a, b)


def every_pair(related):
    """By card, the two others with which it makes three cards that are all so related."""
    return [
        [
            {a, b}
            for a, b in itertools.combinations([c for c in SUITED if related(c, card)], 2)
            if related(a, b)
        ]
        for card in SUITED
    ]


SET_PAIRS, RUN_PAIRS = every_pair(are_mates), every_pair(are_near)
PAIRS = [sets + runs for sets, runs in zip(SET_PAIRS, RUN_PAIRS, strict=True)]


def melding_with(held, pairs=PAIRS):
    return {card for card in SUITED if any(pair <= held for pair in pairs[card])}


def partners_of(held):
    return {card for card in SUITED if any(are_partners(card, other) for other in held)}


def within(low, high, number):
    return max(low, min(high, number))


class Columns:
    """Of the player to act. `first` has the earlier versions' columns, by card.

    A column is left out where a tie decides it.
    """

    def __init__(self, rules, observation, may_take, first):
        self.rules, self.seen, self.first = rules, (seen := rules.decode(observation)), first
        self.loose = {card for card in first if first[card]["is_loose"]}
        self.meld_rules = rules.meld_rules(int(seen.round))
        self.wild, self.cost = set(self.meld_rules.wild_cards), melds.card_costs(self.meld_rules)
        self.rival, self.others = max(1, seen.get("declarer", 1)), range(1, rules.players)
        self.counts = seen.hand + seen.top * may_take
        self.hand = set(listed(self.counts))
        self.after = melds.deadwood_after_discard(self.counts, self.meld_rules)
        self.took = [set(listed(known)) - self.wild for known in seen.known]
        self.refused = [set(listed(own)) - {JOKER} for own in seen.discarded | seen.passed]

        shown = seen.pile
        if rules.game != "pay-me":  # these hold depths
            shown = np.minimum(1, shown + seen.stock + seen.get("runs", 0) + seen.get("sets", 0))
        unseen = cards.counts(rules.deck) - seen.hand - seen.known[1:].sum(axis=0) - shown
        self.live, self.chance = set(listed(unseen)), unseen / max(1, unseen.sum())
        known = seen.known[self.rival]
        self.theirs = known + self.chance * (seen.hand_size[self.rival] - known.sum())

    def lowest_thrown(self, seat):
        thrown = set(listed(self.seen.discarded[seat])) - self.wild
        return min((card % 13 for card in thrown), default=13)

    def is_cold(self, card, seat):
        refused = self.refused[seat] - self.took[seat]
        return any(are_mates(card, other) or are_near(card, other, 1) for other in refused)

    def table(self):
        rules, seen, took = self.rules, self.seen, self.took[self.rival]
        rounds = len(rules.rounds) if rules.game == "pay-me" else rules.max_rounds
        spread = ROUND_POINTS[rules.game] * math.sqrt(min(11, rounds - seen.rounds_played)) / 2
        leads = np.clip(rules.sign * (seen.total[0] - seen.total[1:]) / spread, -9, 9)
        found = {
            "players": (rules.players - 2) / 3,
            "seats_to_dealer": seen.dealer / 3,
            "seats_ahead": (leads < 0).mean(),
            "lead_over_rival": leads[self.rival - 1] / 3,
            "lead_over_mean": leads.mean() / 3,
            "chance_of_winning": 3 / (1 + np.exp(-leads).sum()),
            "most_known": seen.known[1:].sum(axis=1).max() / 3,
            "mean_known": seen.known[1:].sum(axis=1).mean() / 3,
            "rival_known_cost": min(3, self.cost[list(took)].mean() / 5) if took else 0,
            "rival_known_melded": len(took & melding_with(took)) / 3,
            "rival_lowest_thrown": self.lowest_thrown(self.rival) / 6,
            "mean_lowest_thrown": np.mean([self.lowest_thrown(seat) for seat in self.others]) / 6,
            "cost_of_a_draw": self.chance @ np.minimum(15, self.cost) / 5,
            "few_turns_left": max(0, 3 - (rules.max_turns - seen.turns // rules.players) / 2),
        }
        return found | self.own_table()

    def card(self, card):
        found = {
            "is_known": self.seen.known[0, card] > 0,
            "just_taken": card == self.seen.get("taken"),
            "little_after": min(self.after[card], 15) / 5,
            "little_regret": min(self.first[card]["regret"] * 15, 6) / 2,
        }
        return found | ({} if card == JOKER else self.suited(card)) | self.own_card(card)

    def suited(self, card):
        took, kept = self.took[self.rival], self.hand - self.wild
        others_took = set().union(*self.took[1:])
        outs = {out for pair in PAIRS[card] if pair & kept for out in pair - kept}
        cold = [out for out in outs if self.is_cold(out, self.rules.players - 1)]
        hot = [out for out in outs if any(are_partners(out, other) for other in others_took)]
        likely = took | {c for c in self.live - {JOKER} if not self.is_cold(c, self.rival)}
        found = {
            "rank": card % 13 / 6,
            "above_lowest_thrown": card % 13 > self.lowest_thrown(self.rival),
            "cold_outs": min(3, 12 * self.chance[cold].sum()),
            "hot_outs": min(3, 12 * self.chance[hot].sum()),
            "own_refused_mates": sum(are_mates(card, c) for c in self.refused[0]),
            "own_refused_neighbours": sum(are_near(card, c) for c in self.refused[0]) / 2,
            "rival_set_pairs": sum(self.theirs[list(pair)].prod() for pair in SET_PAIRS[card]),
            "others_took_partners": sum(are_partners(card, c) for c in others_took - took) / 2,
        }
        possible = [pair for pair in PAIRS[card] if pair <= likely]
        found["rival_likely_pairs"] = len(possible) / 2
        found["rival_sure_pairs"] = sum(len(pair & took) for pair in possible) / 2
        return found


class PayMeColumns(Columns):
    def spare(self):
        room = math.ceil(self.rules.hand_size(int(self.seen.round)) / 2)
        return max(0, self.counts[list(self.wild)].sum() - room) * self.rules.wild_limit

    def own_table(self):
        rules, seen, wild = self.rules, self.seen, list(self.wild)
        size, rank = rules.hand_size(int(seen.round)), self.meld_rules.wild_rank
        return {
            "decks": rules.deck.count(0) - 1,
            "no_wild_limit": not rules.wild_limit,
            "free_sets": rules.free_sets,
            "ace_high": rules.ace_high,
            "wilds_never_natural": not (rules.wild_as_natural and rules.wild_limit),
            "must_discard": rules.must_discard,
            "open_last_turn": rules.open_last_turn,
            "no_lay_offs": not rules.lay_offs,
            "may_reshuffle": seen.reshuffles < rules.reshuffles,
            "cheap_wilds": self.cost[rank] <= max(rules.costs),
            "one_over": size % 3 == 1,
            "two_over": size % 3 == 2,
            "spare_wilds": min(3, self.spare()),
            "loose_wilds": min(3, self.counts[list(self.loose & self.wild)].sum()),
            "others_wilds": seen.known[1:, wild].sum() / 3,
            "seats_after_declarer": (rules.players - seen.declarer) / 3 * (seen.declarer > 0),
        }

    def least_after_drawing(self, kept, drawn):
        hands = kept + np.eye(53, dtype=int)[[JOKER if c in self.wild else c for c in drawn]]
        after = np.ma.masked_less(melds.deadwood_after_discard(hands, self.meld_rules), 0)
        whole = math.inf if self.rules.must_discard else melds.deadwood(hands, self.meld_rules)
        return np.minimum(after.min(axis=1).data, whole)

    def own_card(self, card):
        loose = self.loose - self.wild - {card}
        found = {
            "is_spare": card in self.wild and self.spare() > 0,
            "kept_outs": min(3, 6 * self.chance[list(melding_with(loose) - loose)].sum()),
            "kept_partners": 3 * self.chance[list(partners_of(loose) - loose)].sum(),
            "kept_paired": len(loose & partners_of(loose)) / 3,
            "nearly_out_chance": 0,
            "after_a_wild": 0,
        }
        if self.first[card]["looked"]:
            live, kept = list(self.live), self.counts - cards.counts([card])
            *least, with_a_wild = self.least_after_drawing(kept, [*live, JOKER])
            is_near = np.array(least) <= max(self.rules.costs)
            found["nearly_out_chance"] = 2 * self.chance[live] @ is_near
            found["after_a_wild"] = min(3, with_a_wild / 15)
        return found


class OneDeckColumns(Columns):
    def __init__(self, *given):
        super().__init__(*given)
        self.pile = sorted(np.flatnonzero(self.seen.pile).tolist(), key=self.seen.pile.__getitem__)
        self.thrown = [card for card in self.pile if self.seen.discarded[1, card]]

    def own_table(self):
        names = "rival_last_thrown", "rival_thrown_before", "rival_thrown_earlier"
        return dict(zip(names, [card % 13 / 6 for card in self.thrown] + [2.5] * 3, strict=False))

    def own_card(self, card):
        found = {}
        for when, thrown in (("recent", self.thrown[:2]), ("early", self.thrown[2:])):
            found[f"{when}_mates"] = sum(are_mates(card, other) for other in thrown)
            found[f"{when}_neighbours"] = sum(are_near(card, other) for other in thrown)
        return found


def only_loose(hand):
    """The cards that the cheapest layout leaves loose, or None if there are several such."""
    ways = {frozenset(left) for left in leftovers(sorted(hand), frozenset())}
    least = min(map(value, ways))
    cheapest = [way for way in ways if value(way) == least]
    return set(cheapest[0]) if len(cheapest) == 1 else None


class GinColumns(OneDeckColumns):
    def own_table(self):
        rules, seen = self.rules, self.seen
        turns = seen.stock_size - 2 + (seen.phase == 1)  # this one, and those with a card to draw
        known_loose = min(map(value, leftovers(sorted(self.took[1]), frozenset())))
        short, rival_short = (rules.target - int(total) for total in seen.total)
        return super().own_table() | {
            "tie_undercuts": rules.tie_undercuts,
            "keep_taken": rules.keep_taken,
            "no_take_at_wall": not rules.take_at_wall,
            "gin_bonus": min(2, rules.gin_bonus / 25 - 1),
            "undercut_bonus": min(2, rules.undercut_bonus / 25 - 1),
            "last_draw": turns <= 2,
            "draws_last": turns % 2 * max(0, 1 - seen.stock_size / 8),
            "rival_low_cards": sum(self.theirs[card] for card in SUITED if card % 13 < 3) / 2,
            "rival_known_loose": min(3, known_loose / 10),
            "points_short": min(3, short / 10),
            "rival_points_short": min(3, rival_short / 10),
            "gin_wins": short <= rules.gin_bonus,
            "undercut_loses": rival_short <= rules.undercut_bonus,
        }

    def own_card(self, card):
        found, kept = super().own_card(card), self.hand - {card}
        if (loose := only_loose(kept)) is None:
            return found
        outs, fits = melding_with(loose) & self.live, melding_with(kept - loose) - self.hand
        cheap = {card for card in self.live if card % 13 < 4}
        return found | {
            "kept_outs": len(outs) / 3,
            "kept_outs_value": min(3, value(outs) / 20),
            "kept_partners": len(partners_of(loose) & self.live) / 8,
            "kept_dearest": max((value([card]) for card in loose), default=0) / 5,
            "kept_lay_offs": min(3, value(loose & melding_with(self.took[1])) / 5),
            "likely_lay_offs": len(fits & (self.took[1] | cheap)) / 2,
        }


class RummyColumns(OneDeckColumns):
    def __init__(self, *given):
        super().__init__(*given)
        seen, players = self.seen, self.rules.players
        stock = sorted(np.flatnonzero(seen.stock).tolist(), key=seen.stock.__getitem__)
        self.order = (stock or [None] * int(seen.stock_size)) + self.pile[::-1]
        own = 0 if seen.phase == 0 else players - 1
        self.next, self.coming = self.draws(own, 1), self.draws(own, 3)
        self.shifted = self.draws(own + players - 1, 3)
        self.rivals_next = self.draws(int(seen.phase == 0), 1)
        for card in set(self.order[own : own + 1]) - {None}:
            self.chance = cards.counts([card])
        could_hold = self.took[1] | self.live
        self.sure = could_hold if len(could_hold) == seen.hand_size[1] else self.took[1]

    def draws(self, first, count):
        """The face-up card may yet be taken, so it is not counted on."""
        return set(self.order[first :: self.rules.players][:count]) - {None, *self.pile[:1]}

    def stuck(self, hand):
        """Runs first or sets first, whichever leaves fewer."""
        kinds = [(RUN_PAIRS, set(listed(self.seen.runs))), (SET_PAIRS, set(listed(self.seen.sets)))]
        ways = []
        for order in (kinds, kinds[::-1]):
            left = hand
            for pairs, laid in order:
                left = {c for c in left if not any(pair <= left | laid for pair in pairs[c])}
            ways.append(left)
        return min(ways, key=len)

    def own_table(self):
        rules, seen, known = self.rules, self.seen, self.sure
        own, rival = (int(seen.total[seat]) + value(listed(seen.laid[seat])) for seat in (0, 1))
        playable = value(self.hand - self.stuck(self.hand))
        still_stuck = self.hand & self.stuck(self.hand | self.coming)
        return super().own_table() | {
            "many_melds": rules.many_melds,
            "winner_collects": rules.winner_collects,
            "coming_cards": len(self.coming) / 2,
            "lead_with_laid": within(-3, 3, (own - rival) / 100),
            "short_if_out": within(-1, 3, (rules.target - own - playable) / 30),
            "rival_short": within(-1, 3, (rules.target - rival) / 40),
            "rival_playable": len(known - self.stuck(known)) / 3,
            "rival_stuck": len(self.stuck(known)) / 3,
            "rival_unknown": (seen.hand_size[1] - len(known)) / 4,
            "rival_stuck_after_draw": len(self.stuck(known | self.rivals_next)) / 3,
            "rival_stuck_value": value(self.stuck(known)) / 30,
            "rival_playable_value": value(known - self.stuck(known)) / 30,
            "stuck_with_all_coming": bool(self.coming) * len(still_stuck) / 3,
        }

    def own_card(self, card):
        hand, known, kept = self.hand, self.sure, self.hand - {card}
        is_public = bool(self.coming | self.shifted)
        return super().own_card(card) | {
            "kept_partners": len(partners_of(self.stuck(kept)) & self.live) / 8,
            "rival_gain": (len(self.stuck(known)) + 1 - len(self.stuck(known | {card}))) / 2,
            "stuck_with_coming": is_public and card in self.stuck(hand | self.coming),
            "stuck_with_shifted": is_public and card in self.stuck(hand | self.shifted),
            "stuck_with_next": is_public * len(self.stuck(kept | self.next)) / 3,
        }


COLUMNS = {"pay-me": PayMeColumns, "rummy": RummyColumns, "gin": GinColumns}
