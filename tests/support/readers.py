"""An agent that keeps all the history that it is given."""

from paynme_agents import make_agent


class Reader:
    """Plays as `greedy`. `finished` gets each match's events, as one seat saw them."""

    def __init__(self, rules, seed, finished=None):
        self.rules, self.greedy = rules, make_agent("greedy", rules)
        self.open, self.finished = {}, [] if finished is None else finished

    def note(self, context):
        assert len(set(context.slot.tolist())) == len(context.slot) == len(context.events)
        assert context.slot.min() >= 0 and context.slot.max() < context.num_slots
        for slot, first, events in zip(context.slot, context.is_first, context.events, strict=True):
            assert events[0].action is None if first else events[0].seat == 0
            self.open[slot] = (() if first else self.open[slot]) + tuple(events)

    def act(self, observation, action_mask, context):
        self.note(context)
        return self.greedy.act(observation, action_mask)

    def finish(self, context):
        self.note(context)
        self.finished += [self.open.pop(slot) for slot in context.slot]
