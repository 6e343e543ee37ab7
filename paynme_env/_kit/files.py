"""Writing files safely."""

from paynme_env._support.failures import Failures, OutputError
from paynme_env._support.files import (
    append_whole,
    check_writable,
    draft_of,
    hidden_beside,
    is_stream,
    remove_drafts,
    replacing,
    write_atomically,
)
from paynme_env._support.locks import claimed

__all__ = [
    "Failures",
    "OutputError",
    "append_whole",
    "check_writable",
    "claimed",
    "draft_of",
    "hidden_beside",
    "is_stream",
    "remove_drafts",
    "replacing",
    "write_atomically",
]
