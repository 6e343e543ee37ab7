"""`expert`: a scripted player that counts cards. docs/agents.md has its strategy in words."""

from paynme_agents._core.profile import profile_of
from paynme_agents._core.scripted import CompiledAgent
from paynme_env import Rules


class ExpertAgent(CompiledAgent):
    """Uses no chance, so the seed changes nothing.

    `version` is the N of `expert-vN`, by default the game's newest. The options are for studies.

    Every game:
        watch: mind what the opponents take, discard and pass over (default True).
        wait: never end a round in its own first so many turns (default 0: go out at once).
    Pay Me:
        save_wilds: keep a wild card that is in no meld yet (default True), or throw it away.
    Rummy:
        hold: hold melds back for a rummy for at most so many turns (default 12; 0 melds at once).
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
