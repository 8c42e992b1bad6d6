using Enzyme

function tripled_sum(scratch::Vector{Float64}, x::Vector{Float64})
    for n in eachindex(x)
        scratch[n] = 3 * x[n]
    end
    return sum(scratch)
end

function run(; forward::Bool = true)
    mode = Base.inferencebarrier(set_runtime_activity(forward ? Forward : Reverse))
    return collect(gradient(mode, tripled_sum, zeros(2), [1.0, 2.0])[2])
end
