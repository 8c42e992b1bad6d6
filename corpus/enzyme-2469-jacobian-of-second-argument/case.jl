using Enzyme

copy_second(other::Vector{Float64}, x::Vector{Float64}) = copy(x)
copy_first(x::Vector{Float64}, other::Vector{Float64}) = copy(x)

function run(; second::Bool = true)
    x, other = [0.5, 1.5, 2.5], [1.0, 2.0]
    mode = Base.inferencebarrier(Forward)
    second && return jacobian(mode, copy_second, other, x)[2]
    return jacobian(mode, copy_first, x, Const(other))[1]
end
