"""Writing files safely."""

from paynme_env._support.files import check_writable, replacing, write_atomically

__all__ = ["check_writable", "replacing", "write_atomically"]
