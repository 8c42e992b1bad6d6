using Enzyme

squash(x::Float64) = x > 30 ? 1.0 : 1 / (1 + 1 / x)

@noinline with_index(x::Vector{Float64}) = (squash(@inbounds x[1]), 2)
@noinline both(unused::Float64, x::Vector{Float64}) = (squash(@inbounds x[1]), with_index(x)[1])

loss(unused::Float64, x::Vector{Float64}) = 1 / both(unused, x)[2]

function run(; reverse::Bool = true)
    reverse || return [autodiff(Forward, loss, Const(0.1), Duplicated([0.5], [1.0]))[1]]
    dx = [0.0]
    autodiff(Reverse, loss, Active, Const(0.1), Duplicated([0.5], dx))
    return dx
end
