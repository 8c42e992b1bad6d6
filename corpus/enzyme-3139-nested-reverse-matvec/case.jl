using Enzyme

const A = [1.0 2.0; 3.0 4.0]
const MODE = set_runtime_activity(Reverse)

energy(x::Vector{Float64}) = sum(abs2, A * x)
total_slope(x::Vector{Float64}) = sum(gradient(MODE, energy, x)[1])

function run(; nested::Bool = true)
    # Enzyme compiles during inference, which would otherwise reach both functions.
    f = Base.inferencebarrier(nested ? total_slope : energy)
    return gradient(MODE, f, [1.0, 1.0])[1]
end
