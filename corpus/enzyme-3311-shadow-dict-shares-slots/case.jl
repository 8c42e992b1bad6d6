using Enzyme

function run(; whole::Bool = true)
    cache = sizehint!(Dict{Any,Any}(), 16)
    shadow = whole ? make_zero(cache) : Dict{Any,Any}(k => make_zero(v) for (k, v) in cache)
    cache[1] = 2.0
    return sum(last, shadow; init = 0.0)
end
