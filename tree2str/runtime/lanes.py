"""One vector instruction for kernels whose rows are too short for the compiler to vectorise."""

from typing import Any

from tree2str.runtime.jit import Deferred

LANES = 8


def _build() -> Any:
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

    def declare(
        context: Any, cells: Any, out: Any, a: Any, a_step: Any, b: Any, b_step: Any, count: Any
    ) -> Any:
        return types.void(types.float64[::1], *[types.int64] * 6), generate

    return intrinsic(declare)


#: add_products(cells, out, a, a_step, b, b_step, count): for each lane, and each k below count,
#: cells[out + lane] += cells[a + k * a_step + lane] * cells[b + k * b_step + lane].
add_products = Deferred(_build)
