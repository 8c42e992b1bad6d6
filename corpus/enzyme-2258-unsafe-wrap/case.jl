using Enzyme

function through_wrapper!(a::Vector{Float64}, x::Float64)
    GC.@preserve a unsafe_wrap(Array, pointer(a), length(a))[1] = x
    return a[1]
end

directly!(a::Vector{Float64}, x::Float64) = (a[1] = x; a[1])

function run(; wrapped::Bool = true)
    f = wrapped ? through_wrapper! : directly!
    return autodiff(Forward, f, Duplicated([0.0], [0.0]), Duplicated(0.5, 2.0))[1]
end
