using Enzyme

function product(x::Vector{Float64})
    table = IdDict{Symbol,Vector{Float64}}()
    table[:x] = x
    return table[:x][1] * table[:x][2]
end

function run(; forward::Bool = true)
    mode = Base.inferencebarrier(forward ? Forward : Reverse)
    return collect(gradient(mode, product, [2.0, 3.0])[1])
end
