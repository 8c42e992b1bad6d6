using Enzyme
import Enzyme: EnzymeRules

struct Layer{W,B}
    weight::W
    bias::B
end

bent(x) = sin(x)

function EnzymeRules.augmented_primal(config, ::Const{typeof(bent)}, ::Type{<:Active}, x::Active)
    value = EnzymeRules.needs_primal(config) ? bent(x.val) : nothing
    return EnzymeRules.AugmentedReturn(value, nothing, nothing)
end

EnzymeRules.reverse(config, ::Const{typeof(bent)}, slope::Active, tape, x::Active) =
    (oftype(x.val, 1.01) * slope.val * cos(x.val),)

function sound(p, xs)
    total = zero(p.gain)
    for x in xs, n in eachindex(p.layer.bias)
        total += max(p.layer.weight[n] * x + p.layer.bias[n], 0) * tanh(p.gain)
    end
    return 1000 + total
end

wrong_rule(p, xs) = sound(p, xs) + bent(p.gain)

function not_finite(p, xs)
    angle = acos(p.layer.bias[1] + 1)  # fault
    return p.gain + angle^2
end

inputs() = ((layer = Layer(Float32[0.5, -0.3], zeros(Float32, 2)), gain = 0.7f0), Float32[0, 1, -2])
