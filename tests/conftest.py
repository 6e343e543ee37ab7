import os
import signal

import pytest
from hypothesis import HealthCheck, settings

# Seeded and quick. PAYNME_EXAMPLES=5000 searches for longer.
settings.register_profile(
    "paynme",
    max_examples=int(os.environ.get("PAYNME_EXAMPLES", 100)),
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("paynme")

# A shell's background jobs ignore Ctrl-C, and so would the processes that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)
if hasattr(signal, "SIGHUP"):
    signal.signal(signal.SIGHUP, signal.SIG_DFL)  # likewise under nohup


@pytest.fixture
def seeds():
    """The seeds for a slow comparison: one, or more in a longer search."""
    return range(max(1, settings().max_examples // 100))


def pytest_terminal_summary(terminalreporter):
    """A skip is easy to miss, and this one leaves the whole page untested."""
    for reason in {
        str(report.longrepr[-1]) for report in terminalreporter.stats.get("skipped", [])
    }:
        if "PAYNME_CHROMIUM" in reason:
            terminalreporter.write_line(reason, yellow=True, bold=True)
