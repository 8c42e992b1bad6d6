using Enzyme

struct Model
    weights::Vector{Float64}
    offset::Float64
end

predict(model::Model, x::Vector{Float64}) = model.weights[1] * x[1]

untyped = Model([3.0], 0.0)
const TYPED = Model([3.0], 0.0)

dynamic_loss(x::Vector{Float64}) = Base.Fix1(predict, untyped)(x)
static_loss(x::Vector{Float64}) = Base.Fix1(predict, TYPED)(x)

function run(; dynamic::Bool = true)
    return gradient(set_runtime_activity(Reverse), dynamic ? dynamic_loss : static_loss, [0.5])[1]
end
