using Enzyme
using LinearAlgebra

with_blas!(C, A, B) = BLAS.gemm!('N', 'N', 1.0 + 0im, A, B, 0.0im, C)

function with_loops!(C, A, B)
    for i = 1:2, j = 1:2, k = 1:2
        C[i, j] += A[i, k] * B[k, j]
    end
    return C
end

function loss(t::Float64, multiply!::F) where {F}
    C = multiply!(zeros(ComplexF64, 2, 2), fill(t * (2 + im), 2, 2), fill(2.0 + im, 2, 2))
    return real(C[1] + C[2] + C[3] + C[4])
end

function run(; blas::Bool = true)
    multiply! = Const(Base.inferencebarrier(blas ? with_blas! : with_loops!))
    return autodiff(Reverse, loss, Active, Active(0.5), multiply!)[1][1]
end
