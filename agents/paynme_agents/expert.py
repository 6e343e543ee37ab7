"""`expert`: a scripted player that counts cards."""

from paynme_agents._core.profile import profile_of
from paynme_agents._core.scripted import CompiledAgent
from paynme_env import Rules


class ExpertAgent(CompiledAgent):
    """The scripted player `expert`. It uses no chance, so the seed changes nothing.

    **Pay Me.** It counts the cards in the pile and those that opponents took. Every other card is
    an equally likely draw.

    - To discard, it shortlists up to five cards that are not wild, leave little deadwood and break
      up few pairs. For each, it tries every unseen card as the next draw. It weighs the deadwood
      that it can expect, the chance of going out, and the pairs that would be left.
    - It watches what the next player took, passed over and threw, and avoids discards that would
      fit that player's melds. Low discards tell it that the player is nearly out. Its own deadwood
      then counts for more.
    - It takes a wild card, and any card that lets it declare. It takes another card only if it
      holds a partner for it, and the hand that it could keep beats what it expects from the stock.
    - From `expert-v1` on, it takes no wild card that would make more than half of its hand wild. It
      may throw one from such a hand.
    - It declares as soon as it can, in the way that leaves the least room for lay-offs.
    - In a last turn it keeps the loose cards that it may lay off, a wild card above all. In an open
      last turn it takes the face-up card if that saves more than it expects from the stock.

    The weights of these considerations vary with the round, the turn and the next player's
    discards. `tools/fit_expert.py` fits those of `expert-v1`, from paired play-outs of two-player
    rounds against `greedy`. Those of `expert-v0` are frozen, and no script repeats them.

    **Rummy.** A hand is worth the cards that could go on the table, and the live cards that would
    make new melds. A card is live unless it is on the table, in the pile or known to be in a hand.
    It prefers high cards, which make rich melds, until another hand is down to one card.

    - It discards to keep the hand that is worth most. It would rather not throw a card that fits
      the table, or that goes with one that the next player took.
    - It takes a card that it could meld or lay off. It also takes one that improves its pairs by
      more than a card from the stock is worth.
    - It holds its melds back for a rummy, for at most 12 turns. It gives up when another hand is
      down to three cards, or when it has too many loose cards for the turns left. It gives up after
      eight turns if another player has laid nothing either.
    - From then on it lays all that it can, the richest meld first, and goes out at once.

    **Gin.** A card is live unless it is in the pile or known to be in a hand.

    - For each loose card that it could discard, it tries every live card as the next draw. It
      weighs the deadwood that it can expect, and the chances of a meld, a knock and gin. It also
      weighs the melds that the discard could make with what the other player took and has not
      refused.
    - It takes the face-up card if the hand that it could keep beats what it expects from the stock.
    - It always makes gin. Early in a round it knocks when it can, unless gin is near. The later it
      is, and the more cards the other has taken, the more it fears an undercut and plays on.

    `tools/fit_gin_expert.py` fits these weights in two minutes, against `greedy` and itself.

    Args:
        version: the N of `expert-vN`; by default the game's newest.
        options: changes of habit, for experiments.

            - `watch=False`: it ignores who took, threw or passed over what. It counts only the pile
              and the table.
            - `wait=N`: it does not declare or go out in its first N turns of a round.
            - `save_wilds=False`, in Pay Me: it throws a wild card that is in no meld, and does not
              take one that it would throw.
            - `hold=N`, in Rummy: it holds melds back for at most N turns, where the default is 12.
              While another player has laid nothing, it holds for 60% of them. 0 melds at once.
    """

    def __init__(
        self,
        rules: Rules,
        seed: int | None = 0,
        *,
        version: int | None = None,
        **options: bool | int,
    ) -> None:
        profile = profile_of(rules)
        script = profile.experts[profile.checked_version("expert", version)]
        super().__init__(rules, script.policy, script.settings(**options).tolist(), seed)
