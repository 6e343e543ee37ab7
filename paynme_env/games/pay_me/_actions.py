"""Pay Me's actions, and their ids."""

from paynme_env._kit.rulebook import DRAWS, Actions, Form, discards, single_cards
from paynme_env.cards import NUM_CARDS

ACTIONS = Actions(
    *DRAWS,
    discards(NUM_CARDS),
    Form("pay me {}", "discarded {} and said pay me", single_cards(NUM_CARDS)),
    Form("pay me", "said pay me"),
)
NUM_ACTIONS = len(ACTIONS.names)
PAY_ME_DISCARDING = ACTIONS.by_name["pay me AS"]  # add a card's id for its action
PAY_ME = ACTIONS.by_name["pay me"]
