using Enzyme
using LinearAlgebra

gram(α::Float64, A::Matrix{Float64}) = BLAS.syrk!('U', 'N', α, A, 0.0, zeros(1, 1))[1]
scaled_gram(α::Float64, A::Matrix{Float64}) = α * gram(1.0, A)

function run(; inside::Bool = true)
    A = Duplicated([1.0 2.0], zeros(1, 2))
    return autodiff(Reverse, inside ? gram : scaled_gram, Active, Active(0.5), A)[1][1]
end
