"""NumPy's array rules, in Julia.

An array keeps its NumPy shape and a scalar is a plain number. What differs is made up for
here: broadcasting aligns the last axes, reshaping goes row by row, and indices start at 1.
"""

from collections.abc import Sequence

from adbench.language.program import Shape
from adbench.language.text import Text, commas, tuple_of

Index = tuple[int | range, ...]

HELPERS = {
    "reshape_by_rows": """\
reverse_axes(source) =
    permutedims(source, reverse(ntuple(identity, Val(ndims(source)))))
reshape_by_rows(source, dims...) =
    reverse_axes(reshape(reverse_axes(source), reverse(dims)))""",
    "updated": """\
function updated(source, value, index...)
    target = copy(source)
    view(target, index...) .= value
    return target
end""",
    "added": """\
function added(source, value, index...)
    target = copy(source)
    view(target, index...) .+= value
    return target
end""",
    "stop_gradient": """\
# The barrier keeps the compiler from seeing that this returns its argument, and using that.
@noinline stop_gradient(source) = Base.inferencebarrier(copy)(source)::typeof(source)""",
    "taken_along": """\
taken_along(source, places, dim) =
    [source[Base.setindex(Tuple(at), places[at], dim)...] for at in CartesianIndices(places)]""",
    "scattered": """\
function scattered(combine, source, places, values)
    target = copy(source)
    for at in CartesianIndices(places), rest in CartesianIndices(size(source)[2:end])
        target[places[at], rest] = combine(target[places[at], rest], values[at, rest])
    end
    return target
end""",
    "scan": """\
row_of(source::AbstractVector, at) = source[at]
row_of(source, at) = copy(selectdim(source, 1, at))
function scan(step::F, carry, xs, ys, steps) where {F}
    for at in 1:steps
        carry, outputs = step(carry..., map(x -> row_of(x, at), xs)...)
        map((y, output) -> (selectdim(y, 1, at) .= output; nothing), ys, outputs)
    end
    return (carry..., ys...)
end""",
    "bounded_while": """\
function bounded_while(test::F, step::G, state, max_steps) where {F,G}
    for _ in 1:max_steps
        test(state...)[1] || break
        state = step(state...)
    end
    return state
end""",
}


def reshape(x: Text, shape: Shape) -> Text:
    if x.shape == shape:
        return x
    if not x.shape or not shape:
        return Text(f"fill({x}, {commas(shape)})" if shape else f"{x.atom}[1]", shape)
    if [n for n in x.shape if n > 1] == [n for n in shape if n > 1]:
        return Text(f"reshape({x}, {commas(shape)})" if len(shape) > 1 else f"vec({x})", shape)
    return Text(f"reshape_by_rows({x}, {commas(shape)})", shape)


def aligned(x: Text, rank: int) -> Text:
    return reshape(x, (1,) * (rank - x.rank) + x.shape) if x.shape else x


def dims(axes: Sequence[int]) -> str:
    return str(axes[0] + 1) if len(axes) == 1 else tuple_of(axis + 1 for axis in axes)


def reduction(function: str, x: Text, axes: Sequence[int], shape: Shape, *keywords: str) -> Text:
    """`function` is an opening such as `sum(` or `sum(abs2, `."""
    whole = len(axes) == x.rank
    named = [*keywords] if whole else [f"dims = {dims(axes)}", *keywords]
    call = f"{function}{x}{'; ' if named else ''}{commas(named)})"
    kept = tuple(1 if axis in axes else n for axis, n in enumerate(x.shape))
    return reshape(Text(call, () if whole else kept), shape)


def norm(x: Text, axes: Sequence[int], shape: Shape) -> Text:
    if len(axes) == x.rank:
        return reshape(Text(f"norm({x})"), shape)
    return Text(f"sqrt.({reduction('sum(abs2, ', x, axes, shape)})", shape)


def along(function: str, x: Text, axis: int) -> str:
    return f"{function}({x})" if x.rank == 1 else f"{function}({x}; dims = {axis + 1})"


def subscripts(index: Index, shape: Shape) -> str:
    def one(part: int | range, length: int) -> str:
        if isinstance(part, int):
            return str(part + 1)
        step = "" if part.step == 1 else f"{part.step}:"
        return ":" if part == range(length) else f"{part[0] + 1}:{step}{part[-1] + 1}"

    return commas(map(one, index, shape))


def stack(parts: Sequence[Text], axis: int) -> str:
    if not parts[0].shape:
        return f"[{commas(parts)}]"
    rows = [reshape(part, (*part.shape[:axis], 1, *part.shape[axis:])) for part in parts]
    return concatenate(rows, axis)


def concatenate(parts: Sequence[Text], axis: int) -> str:
    if axis < 2:
        return f"{('vcat', 'hcat')[axis]}({commas(parts)})"
    return f"cat({commas(parts)}; dims = Val({axis + 1}))"


def matmul(a: Text, b: Text) -> str:
    if a.rank == 1:
        return f"dot({a}, {b})" if b.rank == 1 else f"(transpose({b}) * {a.atom})"
    # Always in brackets: Julia chooses its own order for A * B * C.
    return f"({a.atom} * {b.atom})"
