using Enzyme

loose(x::Float64) = (Base.inferencebarrier(x * x), Base.inferencebarrier(x * x * x))
typed(x::Float64) = (loose(x)[1]::Float64, loose(x)[2]::Float64)

function run(; asserted::Bool = false)
    f, x = Const(Base.inferencebarrier(asserted ? typed : loose)), Active(3.0)
    result = Active{Tuple{Float64,Float64}}
    forward, reverse = autodiff_thunk(ReverseSplitNoPrimal, typeof(f), result, typeof(x))
    tape = forward(f, x)[1]
    return reverse(f, x, (1.0, 2.0), tape)[1][1]
end
