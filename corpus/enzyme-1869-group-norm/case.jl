using Enzyme
using Statistics

const EPSILON = 1.0f-5
const GROUP_DIMS = (1, 2, 5)

given_mean(x, m) = var(x; dims = GROUP_DIMS, mean = m, corrected = false)
by_hand(x, m) = mean(abs2.(x .- m); dims = GROUP_DIMS)

function loss(variance, x, scale, bias)
    groups = reshape(x, 6, 6, 3, 2, 2)
    m = mean(groups; dims = GROUP_DIMS)
    k = reshape(scale, 1, 1, 3, 2, 1) ./ sqrt.(variance(groups, m) .+ EPSILON)
    return sum(abs2, groups .* k .+ (reshape(bias, 1, 1, 3, 2, 1) .- m .* k))
end

"Each group has 72 elements, so the loss is the sum of 72 (s² v / (v + ε) + b²) over groups."
function exact_gradient(x, scale, bias)
    groups, s = reshape(Float64.(x), 6, 6, 3, 2, 2), reshape(Float64.(scale), 1, 1, 3, 2, 1)
    centred = groups .- sum(groups; dims = GROUP_DIMS) ./ 72
    v = sum(abs2, centred; dims = GROUP_DIMS) ./ 72
    dx = 2 .* s .^ 2 .* EPSILON ./ (v .+ EPSILON) .^ 2 .* centred
    return reshape(dx, size(x)), vec(144 .* s .* v ./ (v .+ EPSILON)), 144 .* Float64.(bias)
end

function run(; statistics = true, reverse = true)
    x = reshape(Float32[sin(0.7n^2) for n = 1:432], 6, 6, 6, 2)
    scale, bias = Float32[0.5, 0.8, 1.1, 1.4, -0.7, 0.9], Float32[0.3, -0.2, 0.6, 0.1, -0.9, 0.4]
    dx, dscale, dbias = zero(x), zero(scale), zero(bias)
    arguments = Duplicated(x, dx), Duplicated(scale, dscale), Duplicated(bias, dbias)
    variance = Const(statistics ? given_mean : by_hand)
    want_x, want_scale, want_bias = exact_gradient(x, scale, bias)

    if !reverse
        dscale .= 1
        slope = only(autodiff(Forward, loss, variance, arguments...))
        @assert isapprox(slope, sum(want_scale); rtol = 1e-4) "wrong derivative along the scale"
        return
    end
    autodiff(Reverse, loss, Active, variance, arguments...)
    @assert all(isapprox.(dbias, want_bias; rtol = 1e-4)) "wrong gradient for the bias"
    @assert all(isapprox.(dscale, want_scale; rtol = 1e-4)) "wrong gradient for the scale"
    # Terms as large as 10 cancel to at most 2e-4, so Float32 leaves errors of a few 1e-6.
    @assert all(isapprox.(dx, want_x; atol = 2e-5)) "wrong gradient for x"
end
