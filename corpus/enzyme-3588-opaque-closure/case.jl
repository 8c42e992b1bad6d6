using Enzyme

const OPAQUE = Base.Experimental.@opaque (x::Float64) -> 3x
const ORDINARY = (x::Float64) -> 3x

through_opaque(x::Float64) = OPAQUE(x)
through_ordinary(x::Float64) = ORDINARY(x)

function run(; opaque::Bool = true)
    f = Base.inferencebarrier(opaque ? through_opaque : through_ordinary)
    return autodiff(Reverse, f, Active, Active(2.0))[1][1]
end
