using Enzyme
using LinearAlgebra

diagonal_sum(A::AbstractMatrix) = A[1, 1] + A[2, 2]

function run(; hermitian::Bool = true)
    A = [2.0 1.0; 1.0 3.0]
    return Matrix(gradient(Forward, diagonal_sum, hermitian ? Hermitian(A) : A)[1])
end
