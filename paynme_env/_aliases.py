"""Released import paths whose code lives elsewhere now."""

import sys

from paynme_env.games.pay_me import _rules as pay_me_rules
from paynme_env.games.rummy import _rules as rummy_rules

for _name, _module in (("pay_me_rules", pay_me_rules), ("rummy_rules", rummy_rules)):
    sys.modules[f"paynme_env.{_name}"] = _module
    setattr(sys.modules["paynme_env"], _name, _module)
