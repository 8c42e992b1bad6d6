using Enzyme

function gradient_of_sum!(x::Vector{Float64}, g::Vector{Float64})
    autodiff(Reverse, Const(sum), Duplicated(x, g))
    return nothing
end

function run(; outer_reverse::Bool = true)
    x, row, seed = [0.5, 1.5], zeros(2), [1.0, 0.0]
    dx, dg = outer_reverse ? (row, seed) : (seed, row)
    # Enzyme compiles during inference, which would otherwise reach both modes.
    mode = Base.inferencebarrier(outer_reverse ? Reverse : Forward)
    autodiff(mode, gradient_of_sum!, Duplicated(x, dx), Duplicated(zeros(2), dg))
    return row
end
