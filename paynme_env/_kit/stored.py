"""For the other packages: versioned JSON with a typed schema, and files of arrays."""

from paynme_env._support.stored import Format, Schema
from paynme_env._support.tensors import (
    checksum,
    features_name,
    other_features,
    read_tensors,
    write_tensors,
)

__all__ = [
    "Format",
    "Schema",
    "checksum",
    "features_name",
    "other_features",
    "read_tensors",
    "write_tensors",
]
