using Enzyme

at_once(t::Float64) = hypot(2t, 3t, 6t)
in_pairs(t::Float64) = hypot(hypot(2t, 3t), 6t)

function run(; nested::Bool = false)
    f = Base.inferencebarrier(nested ? in_pairs : at_once)
    return autodiff(Reverse, f, Active, Active(1.5))[1][1]
end
