"""Gin's actions, and their ids."""

from paynme_env._kit.rulebook import DRAWS, Actions, Form, discards, single_cards

ACTIONS = Actions(
    *DRAWS,
    discards(52),
    Form("knock {}", "discarded {} and knocked", single_cards(52)),
    Form("pass", "passed"),
)
NUM_ACTIONS = len(ACTIONS.names)
KNOCK = ACTIONS.by_name["knock AS"]  # add a card's id for its action
PASS = ACTIONS.by_name["pass"]
