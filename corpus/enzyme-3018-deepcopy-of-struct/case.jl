using Enzyme

mutable struct Problem
    steps::Int
    state::Vector{Float64}
end

by_field(problem::Problem) = Problem(problem.steps, copy(problem.state))
loss(x::Float64, clone::F) where {F} = sum(clone(Problem(10, [x, 2x])).state)

function run(; deep::Bool = true)
    clone = Const(Base.inferencebarrier(deep ? deepcopy : by_field))
    return autodiff(Reverse, loss, Active, Active(2.0), clone)[1][1]
end
