# Look for NaN and Inf in a result of any structure.

"The first such `value`, and its `place`, as in `[1].w[2, 1]`. `nothing` if there is none."
function first_nonfinite(@nospecialize(item), seen::Base.IdSet{Any} = Base.IdSet{Any}())
    if item isa Union{AbstractFloat,Complex}
        return isfinite(item) ? nothing : (value = string(item), place = "")
    elseif item isa Union{Nothing,Integer,AbstractString,Symbol,Module,Type,Task,IO} || item in seen
        return nothing
    elseif item isa AbstractArray{<:Number} && all(isfinite, item)
        return nothing
    end
    ismutable(item) && push!(seen, item)
    for (step, part) in parts(item)
        found = first_nonfinite(part, seen)
        found === nothing || return (; found.value, place = step * found.place)
    end
    return nothing
end

function parts(@nospecialize(item))
    if item isa AbstractArray
        indices = (Tuple(index) for index in CartesianIndices(item))
        return ("[$(join(at, ", "))]" => item[at...] for at in indices if isassigned(item, at...))
    elseif item isa Union{AbstractDict,Tuple}
        return ("[$(repr(key))]" => part for (key, part) in pairs(item))
    end
    names = fieldnames(typeof(item))
    return (".$name" => getfield(item, name) for name in names if isdefined(item, name))
end
