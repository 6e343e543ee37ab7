"""The `cards` network as two kernels: `forward`, and `backward` for its gradient.

They work on the cards that are held, listed one after another, so an empty slot costs nothing.
Cards are scored only in the rows where a legal action names one, and those rows' cards come first.
"""

from typing import Any, NamedTuple

import numpy as np

from paynme_agents._core.legal import Legal
from paynme_agents._core.matrices import add_product
from paynme_env._core.compiler.jit import Array, entry, kernel, standalone
from paynme_env._core.intrinsics import each
from paynme_env.cards import NUM_CARDS

_POOL = np.float32(0.25)  # the sum over the hand is scaled to the size of the other inputs
_ZERO = np.float32(0)
_ROWS_AT_ONCE = 192  # of a weight's gradient, so that they stay in the processor's cache


class Layers(NamedTuple):
    """An array for each layer: its weights, its biases, or the gradient of either."""

    card: Array
    table: Array
    summary: Array
    position: Array
    context: Array
    again: Array
    card_score: Array
    direct_score: Array
    verb_score: Array
    critic: Array
    value: Array


class Plan(NamedTuple):
    """What the network knows of a game."""

    verbs: Array  # (actions,): each one's place among the scores
    named: Array  # (actions,): the cards that each names, as a mask
    slots: int
    is_new: int  # the place of that feature among a card's


class Listing(NamedTuple):
    """The cards of N rows of features, one after another."""

    first: Array  # (N,): where each row's cards begin
    count: Array  # (N,): how many it has
    owner: Array  # (cards,): each card's row
    cards: Array  # (cards, card features)
    table: Array  # (N, table features)


class Outputs(NamedTuple):
    """What each layer gives, or the gradient of that."""

    from_table: Array  # (N, width)
    each: Array  # (cards, width)
    pooled: Array  # (N, width + card features + table features)
    summary: Array  # (N, 3 × width)
    position: Array  # (N, 2 × width)
    context: Array  # (N, width)
    again: Array  # (cards, width)
    by_card: Array  # (cards, verbs)
    by_verb: Array  # (N, verbs)
    critic: Array  # (N, 2 × width)
    value: Array  # (N, 1)


@kernel
def _copy(target: Array, source: Array) -> None:
    for i in range(len(target)):
        target[i] = source[i]


@kernel
def _add(target: Array, source: Array, factor: Any) -> None:
    for i in range(len(target)):
        target[i] += factor * source[i]


@standalone
def _clear(values: Array) -> None:
    for i in range(values.size):
        values.flat[i] = _ZERO


@standalone
def _relu(values: Array) -> None:
    """By arithmetic: a choice compiles to masked stores, which some processors make slowly."""
    for i in range(values.size):
        values.flat[i] = (values.flat[i] + abs(values.flat[i])) * np.float32(0.5)


@standalone
def _through_relu(slopes: Array, values: Array) -> None:
    for i in range(values.size):
        slopes.flat[i] *= np.float32(values.flat[i] > 0)


@standalone
def _linear(out: Array, inputs: Array, transposed: Array, bias: Array) -> None:
    for row in range(len(out)):
        _copy(out[row], bias)
    add_product(out, inputs, transposed)


@standalone
def _linear_with(out: Array, inputs: Array, transposed: Array, rows: Array, owner: Array) -> None:
    """A layer over cards, in which each card's row stands for the bias."""
    for card in range(len(out)):
        _copy(out[card], rows[owner[card]])
    add_product(out, inputs, transposed)


@kernel
def _names_a_card(plan: Plan, legal: Legal, row: int) -> bool:
    named = 0
    for column in range(legal.counts[row]):
        named |= plan.named[legal.ids[row, column]]
    return named != 0


@kernel
def _list_row(plan: Plan, features: Array, row: int, count: int, listing: Listing) -> int:
    """Returns the new number of cards. An empty hand lists one empty slot."""
    start, size = listing.table.shape[1], listing.cards.shape[1]
    _copy(listing.table[row], features)
    listing.first[row] = count
    for slot in range(plan.slots):
        if slot and not features[start + slot * size]:
            break
        _copy(listing.cards[count], features[start + slot * size :])
        listing.owner[count] = row
        count += 1
    listing.count[row] = count - listing.first[row]
    return count


@entry
def list_cards(plan: Plan, inputs: Array, legal: Legal, listing: Listing) -> tuple[int, int]:
    """Returns how many cards there are, and how many of them need a score."""
    count = 0
    for row in range(len(inputs)):
        listing.first[row] = -1
        if _names_a_card(plan, legal, row):
            count = _list_row(plan, inputs[row], row, count, listing)
    scored = count
    for row in range(len(inputs)):
        if listing.first[row] < 0:
            count = _list_row(plan, inputs[row], row, count, listing)
    return count, scored


@kernel
def _pool(plan: Plan, listing: Listing, out: Outputs) -> None:
    """Side by side: the sum over the hand, the new card, and the table."""
    width, size = out.each.shape[1], listing.cards.shape[1]
    _clear(out.pooled)
    for card in range(len(listing.cards)):
        pooled, features = out.pooled[listing.owner[card]], listing.cards[card]
        _add(pooled[:width], out.each[card], _POOL * features[0])
        if features[plan.is_new]:
            _add(pooled[width : width + size], features, features[plan.is_new])
    for row in range(len(listing.table)):
        _copy(out.pooled[row][width + size :], listing.table[row])


@kernel
def _place(listing: Listing, inputs: Array, row: int, card: int) -> int:
    """Of a card of that row in the list. The features end with each card's slot."""
    slot = inputs[row, inputs.shape[1] - NUM_CARDS + card]
    return listing.first[row] + (int(slot) if 0 <= slot < listing.count[row] else 0)


@entry
def forward(
    plan: Plan,
    transposed: Layers,
    biases: Layers,
    inputs: Array,
    legal: Legal,
    listing: Listing,
    out: Outputs,
    logits: Array,
) -> None:
    """Fills `out`, and a logit for each of `legal.ids`."""
    scored, one = len(out.again), np.float32(1)
    _linear(out.from_table, listing.table, transposed.table, biases.table)
    for row in range(len(inputs)):
        _add(out.from_table[row], biases.card, one)
    _linear_with(out.each, listing.cards, transposed.card, out.from_table, listing.owner)
    _relu(out.each)

    _pool(plan, listing, out)
    _linear(out.summary, out.pooled, transposed.summary, biases.summary)
    _relu(out.summary)
    _linear(out.critic, out.summary, transposed.critic, biases.critic)
    _relu(out.critic)
    _linear(out.value, out.critic, transposed.value, biases.value)
    _linear(out.position, out.summary, transposed.position, biases.position)
    _relu(out.position)
    _linear(out.by_verb, out.position, transposed.verb_score, biases.verb_score)

    _linear(out.context, out.position, transposed.context, biases.context)
    for row in range(len(inputs)):
        _add(out.context[row], biases.again, one)
    _linear_with(out.again, out.each[:scored], transposed.again, out.context, listing.owner)
    _relu(out.again)
    _linear(out.by_card, out.again, transposed.card_score, biases.card_score)
    add_product(out.by_card, listing.cards[:scored], transposed.direct_score)

    for row in range(len(inputs)):
        for column in range(legal.counts[row]):
            verb = plan.verbs[legal.ids[row, column]]
            logit = out.by_verb[row, verb]
            for card in each(plan.named[legal.ids[row, column]]):
                place = _place(listing, inputs, row, card)
                logit += out.by_card[place, verb] + biases.direct_score[verb]
            logits[row, column] = logit
        for column in range(legal.counts[row], logits.shape[1]):
            logits[row, column] = logits[row, 0]


@standalone
def _learn_weights(transposed: Array, slopes: Array, inputs: Array) -> None:
    """Adds a layer's gradient, from the slopes at its outputs."""
    for start in range(0, len(slopes), _ROWS_AT_ONCE):
        stop = min(start + _ROWS_AT_ONCE, len(slopes))
        add_product(transposed, inputs[start:stop].T, slopes[start:stop])


@standalone
def _learn(transposed: Array, biases: Array, slopes: Array, inputs: Array) -> None:
    _learn_weights(transposed, slopes, inputs)
    for row in range(len(slopes)):
        _add(biases, slopes[row], np.float32(1))


@standalone
def _sum_by_row(rows: Array, cards: Array, owner: Array) -> None:
    for card in range(len(cards)):
        _add(rows[owner[card]], cards[card], np.float32(1))


@entry
def backward(
    plan: Plan,
    weights: Layers,
    inputs: Array,
    legal: Legal,
    listing: Listing,
    out: Outputs,
    logit_slopes: Array,
    slopes: Outputs,
    by_weight: Layers,
    by_bias: Layers,
) -> None:
    """Fills `by_weight`, transposed, and `by_bias`. They and `slopes` are 0, but for `value`."""
    for row in range(len(inputs)):
        for column in range(logit_slopes.shape[1]):
            slope = logit_slopes[row, column]
            if slope != 0:
                verb = plan.verbs[legal.ids[row, column]]
                slopes.by_verb[row, verb] += slope
                for card in each(plan.named[legal.ids[row, column]]):
                    slopes.by_card[_place(listing, inputs, row, card), verb] += slope

    _learn_weights(by_weight.direct_score, slopes.by_card, listing.cards)
    _learn(by_weight.card_score, by_bias.card_score, slopes.by_card, out.again)
    add_product(slopes.again, slopes.by_card, weights.card_score)
    _through_relu(slopes.again, out.again)
    _learn_weights(by_weight.again, slopes.again, out.each)
    add_product(slopes.each[: len(out.again)], slopes.again, weights.again)
    _sum_by_row(slopes.context, slopes.again, listing.owner)

    _learn(by_weight.context, by_bias.context, slopes.context, out.position)
    add_product(slopes.position, slopes.context, weights.context)
    _learn(by_weight.verb_score, by_bias.verb_score, slopes.by_verb, out.position)
    add_product(slopes.position, slopes.by_verb, weights.verb_score)
    _through_relu(slopes.position, out.position)
    _learn(by_weight.position, by_bias.position, slopes.position, out.summary)
    add_product(slopes.summary, slopes.position, weights.position)

    _learn(by_weight.value, by_bias.value, slopes.value, out.critic)
    add_product(slopes.critic, slopes.value, weights.value)
    _through_relu(slopes.critic, out.critic)
    _learn(by_weight.critic, by_bias.critic, slopes.critic, out.summary)
    add_product(slopes.summary, slopes.critic, weights.critic)
    _through_relu(slopes.summary, out.summary)
    _learn(by_weight.summary, by_bias.summary, slopes.summary, out.pooled)
    add_product(slopes.pooled, slopes.summary, weights.summary)

    for card in range(len(listing.cards)):
        _add(slopes.each[card], slopes.pooled[listing.owner[card]], _POOL * listing.cards[card, 0])
    _through_relu(slopes.each, out.each)
    _learn_weights(by_weight.card, slopes.each, listing.cards)
    _sum_by_row(slopes.from_table, slopes.each, listing.owner)
    _learn(by_weight.table, by_bias.table, slopes.from_table, listing.table)

    _copy(by_bias.card, by_bias.table)  # these biases are added to the same sums
    _copy(by_bias.again, by_bias.context)
    _copy(by_bias.direct_score, by_bias.card_score)
