using Enzyme

struct Reading{T}
    value::T
    label::Any
end

value(reading::Reading) = reading.value::Float32
round_trip(x::Float32, ::Val{T}) where {T} = Base.inferencebarrier(value)(Reading{T}(x, []))

function run(; optional::Bool = true)
    field = Base.inferencebarrier(Val(optional ? Union{Float32,Nothing} : Float32))
    return autodiff(Forward, round_trip, Duplicated(0.5f0, 1.0f0), Const(field))[1]
end
