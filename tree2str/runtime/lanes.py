"""One vector instruction for kernels whose rows are too short for the compiler to vectorise."""

from typing import Any

from tree2str.runtime.arrays import Array
from tree2str.runtime.jit import step_compiled_from

LANES = 8


def _vectorised() -> Any:
    """`add_products`, with all the lanes in one LLVM vector."""
    from llvmlite import ir
    from numba import types
    from numba.core import cgutils
    from numba.extending import intrinsic

    vector = ir.VectorType(ir.DoubleType(), LANES)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        cells, out, left, left_step, right, right_step, count = arguments
        data = context.make_array(signature.args[0])(context, builder, cells).data

        def at(index: Any) -> Any:
            return builder.bitcast(builder.gep(data, [index]), vector.as_pointer())

        total = cgutils.alloca_once_value(builder, builder.load(at(out), align=8, typ=vector))
        with cgutils.for_range(builder, count) as loop:
            factors = [
                builder.load(
                    at(builder.add(start, builder.mul(loop.index, stride))), align=8, typ=vector
                )
                for start, stride in ((left, left_step), (right, right_step))
            ]
            product = builder.fmul(*factors, flags=["contract"])
            builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)
        builder.store(builder.load(total), at(out), align=8)

    @intrinsic
    def instruction(
        context: Any, cells: Any, out: Any, a: Any, a_step: Any, b: Any, b_step: Any, count: Any
    ) -> Any:
        return types.void(types.float64[::1], *[types.int64] * 6), generate

    def add_products(
        cells: Array, out: int, a: int, a_step: int, b: int, b_step: int, count: int
    ) -> None:
        instruction(cells, out, a, a_step, b, b_step, count)

    return add_products


@step_compiled_from(_vectorised)
def add_products(
    cells: Array, out: int, a: int, a_step: int, b: int, b_step: int, count: int
) -> None:
    """Add `count` products to each of the LANES cells from `out` on.

    All the factors are read before any sum is written.
    """
    totals = cells[out : out + LANES].copy()
    for k in range(count):
        left, right = a + k * a_step, b + k * b_step
        totals += cells[left : left + LANES] * cells[right : right + LANES]
    cells[out : out + LANES] = totals
