using Enzyme
using LinearAlgebra

with_syrk(U::Matrix{Float64}) = tr(BLAS.syrk!('U', 'T', 1.0, U, 0.0, zeros(2, 2)))
with_gemm(U::Matrix{Float64}) = tr(BLAS.gemm!('T', 'N', 1.0, U, U, 0.0, zeros(2, 2)))

function run(; symmetric::Bool = true)
    U = Duplicated([1.0 2.0; 3.0 4.0; 5.0 6.0], zeros(3, 2))
    autodiff(Reverse, symmetric ? with_syrk : with_gemm, Active, U)
    return U.dval
end
