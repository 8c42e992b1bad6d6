using Enzyme

function square_until(limit::Float64, x::Float64)
    try
        x *= x
        x > limit && error("too large")
        x *= x
    catch
    end
    return x
end

function run(; reverse::Bool = true)
    f = Base.inferencebarrier(square_until)
    reverse && return autodiff(Reverse, f, Active, Const(5.0), Active(3.0))[1][2]
    return autodiff(Forward, f, Const(5.0), Duplicated(3.0, 1.0))[1]
end
