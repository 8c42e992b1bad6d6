# Hold a claimed slope against central differences, as adbench/worker/check/estimate.py does.
# Julia code cannot be made to compute in Float64 throughout, so small steps never convict alone.

const STEPS = [0.4 / 4.0^rung for rung = 0:15]
const LEAST_TRUSTED_STEP = 2e-5

"""
`value(step)` is the function along a direction, and `allowed` is the error that does not count.
The verdict is `:agrees`, `:differs`, `:kink` or `:blunt`, with the best `slope` and its `error`.
"""
function compare_slope(value, claim::Float64, allowed::Float64, epsilon::Float64)
    base = value(0.0)
    sides = Dict{Int,NTuple{2,Float64}}()
    at(n) = get!(() -> (value(STEPS[n]) - base, value(-STEPS[n]) - base), sides, n)
    slope(n) = (at(n)[1] - at(n)[2]) / 2STEPS[n]
    gap(n) = (at(n)[1] + at(n)[2]) / STEPS[n]
    kink(n) = (4gap(n + 1) - gap(n)) / 3
    function estimate(n)
        spread = max(abs(slope(n) - slope(n - 1)), abs(slope(n) - slope(n + 1)))
        error = isnan(spread) ? Inf : spread + epsilon * abs(base) / STEPS[n]
        return (; slope = slope(n), error, step = STEPS[n], gap = argmin(abs, (kink(n - 1), kink(n))))
    end
    estimates = []
    for n in sort(2:length(STEPS)-1; by = n -> abs(n - 9))
        found = last(push!(estimates, estimate(n)))
        abs(found.slope - claim) + found.error <= allowed && return (; verdict = :agrees, found...)
    end
    best = argmin(e -> e.error, filter(e -> e.step >= LEAST_TRUSTED_STEP, estimates))
    distance = abs(best.slope - claim)
    is_nearer(e) =
        e.step > best.step && e.error < distance && abs(e.slope - claim) < abs(e.slope - best.slope)
    # In chaos, long steps miss the slope entirely, and the shortest still changes the value.
    rounding = 1e-5 * max(abs(base), 1)
    has_settled =
        best.error <= max(0.05abs(best.slope), rounding / best.step) &&
        abs(slope(length(STEPS)) - best.slope) * last(STEPS) <= rounding
    verdict = if !has_settled
        :blunt
    elseif !(distance > 4best.error + allowed)
        best.error <= allowed / 2 || max(abs(claim), best.error) < 1e-9 ? :agrees : :blunt
    elseif !(abs(best.gap) <= 0.02distance + 8best.error)
        :kink
    else
        any(is_nearer, estimates) ? :blunt : :differs
    end
    return (; verdict, best...)
end
