"""What every Numba kernel shares: how it is compiled, and unaligned access to byte arrays.

Kernels check no bounds themselves. Under `NUMBA_BOUNDSCHECK=1`, as in the fuzz tests, every access is checked,
the ones here included. Keep each kernel to one signature: Numba's cache is then safe between processes.
The cache notices a change only in the kernel's own file: after editing a helper elsewhere, touch that file too.
"""

import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
import pyarrow as pa
from llvmlite import ir
from numba.core import caching, cgutils, event, types
from numba.extending import intrinsic

F = TypeVar("F", bound=Callable[..., Any])

MEMORY = None
"""In place of a byte array: the index is an address. Never checked, so only for buffers that Arrow vouches for."""

_CHECKED = bool(numba.config.BOUNDSCHECK)
# Without the runtime (`_nrt`) a kernel cannot allocate, and pays for no reference counts.
_OPTIONS = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """Numba's cache, which would load the whole compiler before it loads compiled code: a fifth of a second."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(OSError):
            return self._load_overload(signature, context)


def kernel(function: F) -> F:
    """A function that Python calls: compiled once per installation, and run without the GIL."""
    dispatcher = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # neither the installation nor the user's cache folder can be written
        dispatcher._cache = _Cache(function)
    return cast(F, dispatcher)


def helper(function: F) -> F:
    """A function that only kernels call, inlined into them by LLVM."""
    return cast(F, numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))


class _Announcer(event.Listener):  # type: ignore[misc]
    """Says once why this call is slow. Loading from the cache raises no event."""

    announced = False

    def on_start(self, compiling: Any) -> None:
        if not self.announced and compiling.data["dispatcher"].py_func.__module__.startswith("formatlab."):
            self.announced = True
            print("formatlab: compiling kernels, once for this installation", file=sys.stderr)

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _Announcer())


def _address(context: Any, builder: Any, kind: Any, array: Any, at: Any, count: Any) -> Any:
    """The address of `count` bytes of a byte array, from index `at`."""
    if kind == types.none:
        return builder.inttoptr(at, cgutils.voidptr_t)
    view = context.make_array(kind)(context, builder, array)
    if _CHECKED:
        room = builder.sub(view.nitems, at)
        outside = builder.or_(builder.icmp_unsigned(">", at, view.nitems), builder.icmp_unsigned(">", count, room))
        with builder.if_then(outside, likely=False):
            context.call_conv.return_user_exc(builder, IndexError, ("index is out of bounds",))
    return builder.gep(view.data, [at])


def _accessors(word: Any) -> tuple[Any, Any]:
    """`load(bytes, at)` and `store(bytes, at, value)` for one little-endian, unsigned width."""

    def pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        count = context.get_constant(types.uint64, word.bitwidth // 8)
        address = _address(context, builder, signature.args[0], arguments[0], arguments[1], count)
        return builder.bitcast(address, context.get_value_type(word).as_pointer())

    def load(typing: Any, array: Any, at: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return builder.load(pointer(context, builder, signature, arguments), align=1)

        return word(array, types.uint64), build

    def store(typing: Any, array: Any, at: Any, value: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            builder.store(arguments[2], pointer(context, builder, signature, arguments), align=1)

        return types.void(array, types.uint64, word), build

    return intrinsic(load), intrinsic(store)


load8, store8 = _accessors(types.uint8)
load32, store32 = _accessors(types.uint32)
load64, store64 = _accessors(types.uint64)


def _copy(typing: Any, target: Any, to: Any, source: Any, start: Any, count: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        into = _address(context, builder, signature.args[0], arguments[0], arguments[1], arguments[4])
        out_of = _address(context, builder, signature.args[2], arguments[2], arguments[3], arguments[4])
        cgutils.raw_memcpy(builder, into, out_of, arguments[4], 1)

    return types.void(target, types.uint64, source, types.uint64, types.uint64), build


def _prefetch(typing: Any, array: Any, at: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        if signature.args[0] == types.none:
            address = builder.inttoptr(arguments[1], cgutils.voidptr_t)
        else:
            address = builder.gep(context.make_array(array)(context, builder, arguments[0]).data, [arguments[1]])
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *map(cgutils.int32_t, (0, 3, 1))])  # for reading, into every cache, data

    return types.void(array, types.uint64), build


def _byte_swap(typing: Any, value: Any) -> Any:
    return value(value), lambda context, builder, signature, arguments: builder.bswap(arguments[0])


def _zeros(count: str) -> Any:
    def zeros(typing: Any, value: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return getattr(builder, count)(arguments[0], cgutils.false_bit)

        return types.int64(types.uint64), build

    return intrinsic(zeros)


def _expecting(expected: bool) -> Any:
    def expect(typing: Any, condition: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            bit = arguments[0].type
            function = builder.module.declare_intrinsic("llvm.expect", [bit], ir.FunctionType(bit, [bit, bit]))
            return builder.call(function, [arguments[0], bit(expected)])

        return types.boolean(types.boolean), build

    return intrinsic(expect)


likely, unlikely = _expecting(True), _expecting(False)
"""A condition, unchanged. The usual side gets the registers and the straight path."""
leading_zeros, trailing_zeros = _zeros("ctlz"), _zeros("cttz")
"""Of a 64-bit word: 64 for zero."""
copy = intrinsic(_copy)
"""`copy(target, to, source, start, count)`: memcpy between byte arrays. A constant count becomes plain moves."""
byte_swap = intrinsic(_byte_swap)
prefetch = intrinsic(_prefetch)
"""`prefetch(bytes, at)`: only a hint, so `at` may lie anywhere."""


def allocate(count: int, kind: Any = np.uint8) -> np.ndarray:
    """An uninitialised array from Arrow's pool, which reuses pages where NumPy would fault in new ones."""
    return np.frombuffer(pa.allocate_buffer(count * np.dtype(kind).itemsize), kind)


def readable(data: Any) -> np.ndarray:
    """Any buffer as bytes that a kernel reads. Always read-only, so that the kernel has one signature."""
    array = np.frombuffer(data, np.uint8)
    array.flags.writeable = False
    return array
