"""Vectors and pointers for kernels, so that a loop written in Python runs in the vector registers.

A vector holds TILE float64 values, or block() int32 values, and LLVM lays it over whatever registers the
target has. Vectors take + - *. A comparison gives an integer with one bit for each lane.
"""

import operator
from collections.abc import Callable
from functools import cache
from typing import Any

import llvmlite.binding as llvm
import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

TILE = 8

# Numba's annotation counts the `typing` argument, which no caller gives.
intrinsic: Any = numba.extending.intrinsic


@cache
def register_bits() -> int:
    """The width of the target's integer vectors. Only LLVM knows what a CPU's name implies."""
    config: Any = numba.config  # its names are made at run time
    name, features = config.CPU_NAME, config.CPU_FEATURES
    if features is None:
        features = llvm.get_host_cpu_features().flatten() + ("" if config.ENABLE_AVX else ",-avx")
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(
        cpu=llvm.get_host_cpu_name() if name is None else name, features=features
    )
    source = "define <32 x i16> @f(<32 x i16> %a) { %b = mul <32 x i16> %a, %a ret <32 x i16> %b }"
    products = [
        line for line in machine.emit_assembly(llvm.parse_assembly(source)).splitlines() if "mul" in line
    ]
    return {1: 512, 2: 256}.get(len(products), 128)


def block() -> int:
    """The lanes of an int32 vector: two registers, so that four running sums and their inputs fit in 16."""
    return 2 * register_bits() // 32


class Vector(types.Type):
    def __init__(self, real: bool) -> None:
        self.real = real
        self.element = types.float64 if real else types.int32
        self.lanes = TILE if real else block()
        super().__init__(f"Vector({self.element} x {self.lanes})")


@register_model(Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.element).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    """Emit a call to one of LLVM's own functions."""
    signature = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)


def shuffle(builder: Any, first: Any, second: Any, lanes: Any) -> Any:
    lanes = list(lanes)
    return builder.shuffle_vector(first, second, ir.VectorType(cgutils.int32_t, len(lanes))(lanes))


def _operator(function: Any, emit: Callable[..., Any], result: Any = None) -> None:
    """Teach Numba `function` of two vectors."""

    @type_callable(function)
    def typing(context: Any) -> Any:
        return lambda a, b: (result or a) if isinstance(a, Vector) and a == b else None

    @lower_builtin(function, Vector, Vector)
    def lowering(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, signature.args[0].real, *values)


def _compare(builder: Any, real: bool, how: str, a: Any, b: Any) -> Any:
    return builder.fcmp_ordered(how, a, b) if real else builder.icmp_signed(how, a, b)


def _bits(builder: Any, real: bool, a: Any, b: Any) -> Any:
    lanes = builder.bitcast(_compare(builder, real, "<=", a, b), ir.IntType(a.type.count))
    return builder.zext(lanes, ir.IntType(64))


_operator(operator.add, lambda code, real, a, b: code.fadd(a, b) if real else code.add(a, b))
_operator(operator.sub, lambda code, real, a, b: code.fsub(a, b) if real else code.sub(a, b))
_operator(operator.mul, lambda code, real, a, b: code.fmul(a, b) if real else code.mul(a, b))
_operator(operator.le, _bits, types.int64)


def _lanewise(emit: Callable[..., Any]) -> Any:
    """A function of two vectors that gives a third."""

    @intrinsic
    def function(typing: Any, a: Any, b: Any) -> Any:
        return a(a, b), lambda context, builder, signature, values: emit(builder, a.real, *values)

    return function


def _across(choose: Callable[..., Any]) -> Any:
    """The one lane of a vector that `choose` prefers."""

    @intrinsic
    def function(typing: Any, vector: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            left = values[0]
            while half := left.type.count // 2:
                halves = (shuffle(builder, left, left, range(start, start + half)) for start in (0, half))
                left = choose(builder, vector.real, *halves)
            return builder.extract_element(left, cgutils.int32_t(0))

        return vector.element(vector), emit

    return function


def _smaller(builder: Any, real: bool, a: Any, b: Any) -> Any:
    return builder.select(_compare(builder, real, "<", a, b), a, b)


def _larger(builder: Any, real: bool, a: Any, b: Any) -> Any:
    return builder.select(_compare(builder, real, ">", a, b), a, b)


least, lowest = _lanewise(_smaller), _across(_smaller)
most, highest = _lanewise(_larger), _across(_larger)
below = _lanewise(lambda code, real, a, b: code.zext(code.icmp_signed("<", a, b), a.type))  # 1 or 0


@intrinsic
def at(typing: Any, source: Any, offset: Any) -> Any:
    """A pointer `offset` values into a contiguous array, or beyond another pointer. It is never checked."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start = values[0]
        if isinstance(source, types.Array):
            start = context.make_array(source)(context, builder, start).data
        return builder.gep(start, [values[1]])

    return types.CPointer(source.dtype)(source, types.intp), emit


@intrinsic
def as_integers(typing: Any, pointer: Any) -> Any:
    """The same memory, as int32."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(values[0], context.get_value_type(signature.return_type))

    return types.CPointer(types.int32)(pointer), emit


def _address(context: Any, builder: Any, vector: Vector, pointer: Any, offset: Any) -> Any:
    return builder.bitcast(builder.gep(pointer, [offset]), context.get_value_type(vector).as_pointer())


@intrinsic
def load(typing: Any, pointer: Any, offset: Any) -> Any:
    vector = Vector(pointer.dtype == types.float64)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, vector, *values), align=4)

    return vector(pointer, types.intp), emit


@intrinsic
def gather(typing: Any, pointer: Any, offsets: Any) -> Any:
    """The float64 values at TILE offsets. Separate loads beat the processors' own gather instructions."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = context.get_value_type(signature.return_type)(ir.Undefined)
        for index in map(cgutils.int32_t, range(TILE)):
            offset = builder.load(builder.gep(values[1], [index]))
            vector = builder.insert_element(vector, builder.load(builder.gep(values[0], [offset])), index)
        return vector

    return Vector(real=True)(pointer, offsets), emit


@intrinsic
def store(typing: Any, pointer: Any, offset: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, vector, *values[:2]), align=4)

    return types.void(pointer, types.intp, vector), emit


@intrinsic
def spread(typing: Any, value: Any) -> Any:
    """One value in every lane."""
    vector = Vector(isinstance(value, types.Float))

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = builder.insert_element(
            context.get_value_type(vector)(ir.Undefined), values[0], cgutils.int32_t(0)
        )
        return shuffle(builder, first, first, [0] * vector.lanes)

    return vector(vector.element), emit


@intrinsic
def lane(typing: Any, vector: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.extract_element(*values)

    return vector.element(vector, types.intp), emit


@intrinsic
def width(typing: Any) -> Any:
    """block(), inside a kernel."""
    return types.intp(), lambda context, *_: context.get_constant(types.intp, block())


@intrinsic
def first_lane(typing: Any, bits: Any) -> Any:
    """The first lane in which a comparison held."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], cgutils.true_bit)

    return types.int64(types.int64), emit


@intrinsic
def first_lanes(typing: Any, count: Any) -> Any:
    """The bits of a float64 vector's first `count` lanes, for any count."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        number = values[0].type
        lanes = _larger(builder, False, _smaller(builder, False, values[0], number(TILE)), number(0))
        return builder.sub(builder.shl(number(1), lanes), number(1))

    return types.int64(types.int64), emit


@intrinsic
def prefetch(typing: Any, pointer: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        read, keep, data = (cgutils.int32_t(flag) for flag in (0, 3, 1))
        address = builder.bitcast(values[0], cgutils.voidptr_t)
        call(builder, "llvm.prefetch.p0", ir.VoidType(), address, read, keep, data)

    return types.void(pointer), emit
