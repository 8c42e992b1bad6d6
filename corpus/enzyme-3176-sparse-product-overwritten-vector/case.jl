using Enzyme
using LinearAlgebra
using SparseArrays

function loss(A::SparseMatrixCSC{Float64,Int}, v::Vector{Float64}, prepare::F) where {F}
    y = mul!(zeros(2), A, prepare(v), true, false)
    fill!(v, 0.0)
    return y[1] + y[2]
end

function run(; copied::Bool = false)
    A, dA = sparse([1, 2], [1, 2], [1.0, 3.0]), sparse([1, 2], [1, 2], [0.0, 0.0])
    prepare = Const(Base.inferencebarrier(copied ? copy : identity))
    autodiff(Reverse, loss, Active, Duplicated(A, dA), Duplicated([5.0, 7.0], zeros(2)), prepare)
    return nonzeros(dA)
end
