using Enzyme
using Enzyme: EnzymeRules

ramp(x::Float64, flat_slope::Real) = max(x, 0.0)^2

function EnzymeRules.augmented_primal(config, ::Const{typeof(ramp)}, ::Type{<:Active}, x, flat)
    value = EnzymeRules.needs_primal(config) ? ramp(x.val, flat.val) : nothing
    x.val > 0 && return EnzymeRules.AugmentedReturn(value, nothing, 2 * x.val)
    return EnzymeRules.AugmentedReturn(value, nothing, flat.val)
end

function EnzymeRules.reverse(config, ::Const{typeof(ramp)}, seed::Active, slope, x, flat)
    return (seed.val * slope, nothing)
end

function run(; mixed::Bool = true)
    flat_slope = Const(Base.inferencebarrier(mixed ? 0 : 0.0))
    return autodiff(Reverse, ramp, Active, Active(1.5), flat_slope)[1][1]
end
