# A result as the host compares it: a shape, and doubles in row-major order.

numbers(x::Real) = (shape = Int[], data = [Float64(x)])

function numbers(array::AbstractArray{<:Real})
    row_major = ndims(array) < 2 ? array : permutedims(collect(array), ndims(array):-1:1)
    return (shape = collect(Int, size(array)), data = Float64[x for x in vec(row_major)])
end

numbers(parts::Union{Tuple,NamedTuple}) = joined(parts)
numbers(parts::AbstractVector) = joined(parts)
numbers(vector::AbstractVector{<:Real}) = (shape = [length(vector)], data = collect(Float64, vector))
numbers(other) = throw(Unfit("`run` returned a $(typeof(other)); `expected` needs real numbers"))

joined(results) = stacked([numbers(result) for result in results])

"Parts of one shape are stacked, and others are flattened and joined."
function stacked(parts)
    data = Float64[x for part in parts for x in part.data]
    shapes = unique(part.shape for part in parts)
    return (; shape = length(shapes) == 1 ? [length(parts); shapes[1]] : [length(data)], data)
end

"As `numbers`, with the form of its `parts` by name, or by position from 0. Names are in order."
function tree(@nospecialize(result))
    result isa Union{Real,AbstractArray{<:Real}} && return numbers(result)
    parts = [string(key) => tree(part) for (key, part) in branches(result)]
    filter!(part -> !isempty(last(part).data), parts)
    forms = (; (Symbol(key) => Base.structdiff(part, (; data = 0)) for (key, part) in parts)...)
    return (; stacked(last.(parts))..., parts = forms)
end

branches(::Union{AbstractString,Symbol,Function,Type,Module}) = ()
branches(items::Union{Tuple,AbstractVector}) = (n - 1 => item for (n, item) in enumerate(items))
branches(table::AbstractDict) = sort!([string(key) => part for (key, part) in table]; by = first)
branches(item) = branches(Dict(name => getfield(item, name) for name in fieldnames(typeof(item))))
