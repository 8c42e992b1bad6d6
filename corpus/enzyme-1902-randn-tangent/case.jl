using Enzyme

scaled(x::Float64, draw::F) where {F} = x * draw(1000)

function run(; normal::Bool = true)
    draw, mismatches = Const(normal ? randn : rand), 0
    for _ = 1:5
        tangent, value = autodiff(ForwardWithPrimal, scaled, Duplicated(1.0, 1.0), draw)
        mismatches += count(tangent .!= value)
        # Leave no zeros in the memory that the next call is likely to be given.
        foreach(_ -> fill(NaN, 1000), 1:10)
        GC.gc(false)
    end
    return mismatches
end
