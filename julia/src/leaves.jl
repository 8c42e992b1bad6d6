# The floats of a nested argument, as a flat list of arrays, and the way back.

const Leaf = Union{AbstractFloat,AbstractArray{<:AbstractFloat}}
const Opaque = Union{Number,AbstractArray{<:Number},AbstractString,Symbol,Function,Type,Module,Random.AbstractRNG}

"Each leaf with its name, such as `p.layers[1].weight`."
function leaves(@nospecialize(item), name::String = "")::Vector{Pair{String,Any}}
    item isa Leaf && return isempty(item) ? [] : [name => item]
    item isa Opaque && return []
    steps = item isa AbstractDict ? ("[$(repr(key))]" => item[key] for key in sorted_keys(item)) : parts(item)
    return Pair{String,Any}[leaf for (step, part) in steps for leaf in leaves(part, name * step)]
end

sorted_keys(table::AbstractDict) = sort!(collect(keys(table)); by = repr)

doubles(item)::Vector{Vector{Float64}} = [vec(collect(Float64, leaf)) for (_, leaf) in leaves(item)]

"A copy of `item` with these numbers in its leaves: as `Float64` if `wide`, and otherwise as before."
function refilled(@nospecialize(item), vectors::Vector{Vector{Float64}}, wide::Bool)
    rest = Iterators.Stateful(vectors)
    function fill(@nospecialize(x))
        if x isa Leaf && !isempty(x)
            T, numbers = wide ? Float64 : eltype(x), popfirst!(rest)
            return x isa Number ? T(only(numbers)) : copyto!(similar(x, T), reshape(numbers, size(x)))
        elseif isempty(leaves(x))
            return x isa Union{Function,Module} ? x : deepcopy(x)
        elseif x isa Union{Tuple,NamedTuple,AbstractArray}
            return map(fill, x)
        elseif x isa AbstractDict
            return Dict(key => fill(x[key]) for key in sorted_keys(x))
        end
        fields = Any[fill(getfield(x, name)) for name in fieldnames(typeof(x))]
        wide && return Base.typename(typeof(x)).wrapper(fields...)
        # Without its constructor, which may take other arguments than its fields.
        return ccall(:jl_new_structv, Any, (Any, Ptr{Any}, UInt32), typeof(x), fields, length(fields))
    end
    return fill(item)
end
