using Enzyme
using Enzyme: EnzymeRules

snap(x::Float64) = round(x)
@noinline snap_apart(x::Float64) = round(x)

const Snap = Const{<:Union{typeof(snap),typeof(snap_apart)}}

function EnzymeRules.augmented_primal(config, ::Snap, ::Type{<:Active}, x::Active)
    value = EnzymeRules.needs_primal(config) ? round(x.val) : nothing
    return EnzymeRules.AugmentedReturn(value, nothing, nothing)
end

EnzymeRules.reverse(config, ::Snap, seed::Active, tape, x::Active) = (seed.val,)

loss(f::F, x::Float64) where {F} = f(x) * x
function slope(f::F, x::Float64) where {F}
    return autodiff_deferred(Reverse, Const(loss), Active, Const(f), Active(x))[1][2]
end

function run(; inlined::Bool = true)
    return autodiff(Forward, slope, Const(inlined ? snap : snap_apart), Duplicated(1.25, 1.0))[1]
end
