using Enzyme
using Enzyme: EnzymeRules

hide(value) = Base.inferencebarrier(value)
solve(x::Vector{Float64}, wrap::F) where {F} = wrap([x[1] * x[2], x[1]])

function EnzymeRules.forward(config, ::Const{typeof(solve)}, ::Type, x::BatchDuplicated, wrap)
    tangents = map(d -> wrap.val([d[1] * x.val[2] + d[2] * x.val[1], d[1]]), x.dval)
    EnzymeRules.needs_primal(config) || return tangents
    return BatchDuplicated(solve(x.val, wrap.val), tangents)
end

function run(; inferred::Bool = false)
    wrap = Const(hide(inferred ? identity : hide))
    return jacobian(Forward, solve, [1.0, 2.0], wrap)[1]
end
