"""The Gymnasium environments, made from rules."""

import gymnasium

IDS = {"pay-me": "paynme_agents:paynme/PayMe-v0", "rummy": "paynme_agents:paynme/Rummy-v0"}


def make(rules, maker=gymnasium.make, **keywords):
    options = rules.to_dict()
    return maker(IDS[options.pop("game")], **options | keywords)
