"""For the other packages: versioned JSON with a typed schema, and files of arrays."""

from paynme_env._support.stored import Format, Schema
from paynme_env._support.tensors import read_tensors, write_tensors

__all__ = ["Format", "Schema", "read_tensors", "write_tensors"]
