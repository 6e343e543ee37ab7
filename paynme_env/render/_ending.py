"""A round as it lay when it ended. The step that ends a round also deals the next."""

from paynme_env.game import Game


def without_dealing(before: Game, action: int) -> Game:
    """The game after a legal action, played as if this round were the match's last."""
    engine, options, _ = before.rules._compiled
    states, last_round = before._states.copy(), options.copy()
    last_round["max_rounds"] = states["rounds_played"] + 1
    engine.step_one(states, last_round, action)
    return Game._from_states(before.rules, states)


def as_it_ended(game: Game, before: Game | None = None) -> Game | None:
    """The round that the last step ended; None if the game has no history to tell it.

    `before`, the game one step earlier, saves playing the match again.
    """
    if game.done:
        return game
    if not (history := game.history):
        return None
    if before is None:
        before = game.record().start()
        for action in history[:-1]:
            before.step(action)
    return without_dealing(before, history[-1])
