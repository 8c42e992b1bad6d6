using Enzyme
using LinearAlgebra
using SparseArrays

const Sparse = SparseMatrixCSC{Float64,Int}

mutable struct System
    A::Sparse
    x::Vector{Float64}
end

direct(A::Sparse, x::Vector{Float64}) = mul!(zeros(1), A, x, 1.0, 0.0)[1]

@noinline apply(system::System) = direct(system.A, system.x)
through_struct(A::Sparse, x::Vector{Float64}) = apply(System(A, x))

function run(; held::Bool = true)
    A, x = sparse([1], [1], [3.0]), Duplicated([0.5], [0.0])
    autodiff(set_runtime_activity(Reverse), held ? through_struct : direct, Active, Const(A), x)
    return [x.dval[1], A[1, 1]]
end
