using Enzyme

shift(x::Float64; by) = x + by

untyped(x::Float64, setting::Ref{Any}) = shift(x; by = setting[])
typed(x::Float64, setting::Ref{Any}) = shift(x; by = setting[]::Float64)

function run(; asserted::Bool = false)
    f = Base.inferencebarrier(asserted ? typed : untyped)
    return autodiff(Reverse, f, Active, Active(0.5), Const(Ref{Any}(3.0)))[1][1]
end
