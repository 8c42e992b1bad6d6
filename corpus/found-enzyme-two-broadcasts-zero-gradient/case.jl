using Enzyme

function in_two_steps(r::Float64, v::Vector{Float64})
    inner = hypot.(v, 2.0 + sin(r))
    return hypot.(inner, 2.0 .+ sin.(v))
end

in_one_step(r::Float64, v::Vector{Float64}) = hypot.(hypot.(v, 2.0 + sin(r)), 2.0 .+ sin.(v))

total_in_two_steps(r::Float64, v::Vector{Float64}) = sum(in_two_steps(r, v))
total_in_one_step(r::Float64, v::Vector{Float64}) = sum(in_one_step(r, v))

function run(; fused::Bool = false)
    total = Base.inferencebarrier(fused ? total_in_one_step : total_in_two_steps)
    return autodiff(Reverse, total, Active, Active(-0.3), Const([1.1, -0.5, -0.2]))[1][1]
end
