using Enzyme

@noinline function positive_part(x::Vector{Float64})
    keep = BitVector(undef, length(x))
    for n = 1:length(x)
        keep[n] = x[n] >= 0
    end
    y = similar(x)
    for n = 1:length(x)
        y[n] = keep[n] * x[n]
    end
    return y
end

leading(x::Vector{Float64}) = positive_part(x)[1]

run(; reverse::Bool = true) = collect(gradient(reverse ? Reverse : Forward, leading, [1.5])[1])
