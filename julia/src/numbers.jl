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

"Parts of one shape are stacked, and others are flattened and joined."
function joined(results)
    parts = [numbers(result) for result in results]
    data = Float64[x for part in parts for x in part.data]
    shapes = unique(part.shape for part in parts)
    return (; shape = length(shapes) == 1 ? [length(parts); shapes[1]] : [length(data)], data)
end
