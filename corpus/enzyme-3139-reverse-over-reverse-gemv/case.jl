using Enzyme
using LinearAlgebra

struct Model
    M::Matrix{Float64}
end

const MODE = set_runtime_activity(Reverse)

function with_blas(x::Vector{Float64}, model::Model)
    y = BLAS.gemv!('N', 1.0, model.M, x, 0.0, zeros(2))
    return y[1]^2 + y[2]^2
end

function written_out(x::Vector{Float64}, (; M)::Model)
    return (M[1, 1] * x[1] + M[1, 2] * x[2])^2 + (M[2, 1] * x[1] + M[2, 2] * x[2])^2
end

function gradient_sum(x::Vector{Float64}, model::Model, loss::F) where {F}
    dx = zeros(2)
    autodiff(MODE, loss, Active, Duplicated(x, dx), Const(model))
    return dx[1] + dx[2]
end

function run(; blas::Bool = true)
    loss = Const(Base.inferencebarrier(blas ? with_blas : written_out))
    return gradient(MODE, gradient_sum, [1.0, 2.0], Const(Model([1.0 2.0; 1.0 4.0])), loss)[1]
end
