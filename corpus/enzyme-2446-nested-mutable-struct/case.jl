using Enzyme

mutable struct MutableRecord
    a::Vector{Float64}
    b::Vector{Float64}
    c::Vector{Float64}
    d::Vector{Float64}
end

struct Record
    a::Vector{Float64}
    b::Vector{Float64}
    c::Vector{Float64}
    d::Vector{Float64}
end

mutable struct Handle{R}
    record::R
end

@noinline handle(record) = Handle(record)

function total(record::R, count::Int) where {R}
    handles, result = Handle{R}[], 0.0
    for _ = 1:count
        push!(handles, handle(record))
    end
    for each in handles
        result += each.record.a[1]
    end
    return result
end

function run(; mutable::Bool = true)
    R = Base.inferencebarrier(mutable ? MutableRecord : Record)
    filled(value) = R([value], [value], [value], [value])
    slope(count) = autodiff(Forward, total, Duplicated(filled(2.0), filled(1.0)), Const(count))[1]
    slope(0)
    # A stray write is harmless in an empty page, so leave gaps between live objects for the handles.
    neighbours = [Ref(1.0) for _ = 1:200_000][1:2:end]
    GC.gc()
    result = slope(1000)
    GC.gc()
    return result * minimum(getindex, neighbours)
end
