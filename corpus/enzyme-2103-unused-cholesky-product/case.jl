using Enzyme
using LinearAlgebra

function loss(p::Vector{Float64}, sites::Vector{Float64}, ::Val{product}) where {product}
    z = p[3:end]
    covariance = @.(p[1]^2 * exp(-((sites - sites') / p[2])^2)) + 1e-6 * I
    product && cholesky(covariance).L * z
    return sum(abs2, z) / 2
end

function run(; product::Bool = true)
    p, dp = [1.0, 0.7, 0.5, -1.5], zeros(4)
    sites = Const([0.0, 1.0])
    autodiff(ReverseWithPrimal, loss, Active, Duplicated(p, dp), sites, Const(Val(product)))
    return dp
end
