# Enzyme 0.13.46 gives zero or garbage slopes for elements picked by an index known only at run time.
using Enzyme

function f(r, v)
    inner = hypot.(v, 2.0 + sin(r))
    return hypot.(inner, 2.0 .+ sin.(v))
end

function element(r, v, at)
    value = f(r, v)
    return value[at]
end

function slopes(r, v)
    result = zeros(3)
    for at in 1:3
        result[at] = autodiff(Reverse, element, Active, Active(r), Const(v), Const(at))[1][1]
    end
    return result
end

r, v = -0.3, [1.1, -0.5, -0.2]
exact = (2 + sin(r)) * cos(r) ./ f(r, v)
@assert slopes(r, v) ≈ exact "got $(slopes(r, v)), expected $exact"
