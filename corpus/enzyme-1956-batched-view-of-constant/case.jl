using Enzyme

struct Block
    range::UnitRange{Int}
end

function (block::Block)(out::Vector{Float64}, u::Vector{Float64}, p::Vector{Float64})
    view(out, block.range) .= view(p, block.range) .* view(u, block.range)
    return nothing
end

shadowed(x::Vector{Float64}, shadows::Tuple{Any}) = Duplicated(x, only(shadows))
shadowed(x::Vector{Float64}, shadows::Tuple) = BatchDuplicated(x, shadows)

function run(; width::Int = 2)
    out = shadowed(zeros(2), ntuple(n -> Float64[n == 1, n == 2], width))
    rows = ntuple(_ -> zeros(2), width)
    # Enzyme compiles during inference, which would otherwise reach both widths.
    arguments = Base.inferencebarrier((out, shadowed(ones(2), rows), Const([2.0, 3.0])))
    autodiff(set_runtime_activity(Reverse), Const(Block(1:2)), Const, arguments...)
    return rows
end
