using Enzyme

function double_threaded!(x::Vector{Float64})
    Threads.@threads for n in eachindex(x)
        x[n] *= 2
    end
end

function double_serial!(x::Vector{Float64})
    for n in eachindex(x)
        x[n] *= 2
    end
end

function run(; threaded::Bool = true)
    x = BatchDuplicated([0.5, 1.5], ([1.0, 2.0], [3.0, 4.0]))
    autodiff(Forward, threaded ? double_threaded! : double_serial!, Const, x)
    return x.dval
end
