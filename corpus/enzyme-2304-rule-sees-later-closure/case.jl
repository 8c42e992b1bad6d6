using Enzyme
using Enzyme: EnzymeRules

evaluate(term, taped::Val) = term()

function EnzymeRules.augmented_primal(
    config, ::Const{typeof(evaluate)}, ::Type{<:Active}, term, ::Const{Val{taped}}
) where {taped}
    value = EnzymeRules.needs_primal(config) ? term.val() : nothing
    return EnzymeRules.AugmentedReturn(value, nothing, taped ? term.val : nothing)
end

function EnzymeRules.reverse(config, ::Const{typeof(evaluate)}, seed::Active, tape, term, taped)
    term.dval[].p[1] += seed.val * something(tape, term.val).t
    return (nothing, nothing)
end

loss(p::Vector{Float64}, taped::Val) = sum(map(t -> evaluate(() -> t * p[1], taped), 1.0:3.0))

run(; taped::Bool = false) = gradient(Reverse, loss, [2.0], Const(Val(taped)))[1]
