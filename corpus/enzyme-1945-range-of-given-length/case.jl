using Enzyme

with_range(x::Float64) = sum(Array(range(0.0, x, 4)))
with_linrange(x::Float64) = sum(Array(LinRange(0.0, x, 4)))

function run(; precise::Bool = true)
    return autodiff(Reverse, precise ? with_range : with_linrange, Active, Active(0.7))[1][1]
end
