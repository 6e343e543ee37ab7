"""A `for` loop over the set bits of a word, inside a kernel."""

from typing import Any

from numba.core import cgutils, types
from numba.core.imputils import RefType, iternext_impl
from numba.core.types.common import SimpleIteratorType
from numba.core.types.misc import EphemeralPointer
from numba.extending import intrinsic, lower_builtin, models, register_model


class _Members(SimpleIteratorType):
    """The iterator of `each`. It points at the bits that are still to come."""

    def __init__(self) -> None:
        super().__init__("members", types.int64)


_MEMBERS = _Members()


@register_model(_Members)
class _MembersModel(models.StructModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, [("rest", EphemeralPointer(types.int64))])


@intrinsic
def each(typing: Any, mask: Any) -> Any:
    """`for card in each(mask)` visits the members, the lowest first."""

    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        members = context.make_helper(builder, sig.return_type)
        members.rest = cgutils.alloca_once_value(builder, args[0])
        return members._getvalue()

    return _MEMBERS(types.int64), build


@lower_builtin("iternext", _Members)
@iternext_impl(RefType.UNTRACKED)
def _next_member(context: Any, builder: Any, sig: Any, args: Any, result: Any) -> None:
    rest = context.make_helper(builder, sig.args[0], args[0]).rest
    bits = builder.load(rest)
    result.set_valid(cgutils.is_not_null(builder, bits))
    result.yield_(builder.cttz(bits, cgutils.false_bit))
    builder.store(builder.and_(bits, builder.sub(bits, bits.type(1))), rest)
