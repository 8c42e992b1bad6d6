# Check a user's function leaf by leaf. docs/checking.md has the plan.

"The gradient of `f(x, rest...)` by `x`, in the form of `x`. A framework's extension adds a method."
function gradient end

"The change in that gradient along `direction`, which has the form of `x` too."
function hessian_product end

"The operation, file and line at which the gradient first becomes NaN, if the framework can say."
nan_place(::Val, arguments...) = nothing

const TOLERANCE = 4e-3

"A number and its gradient, each a function of the leaves and of whether to widen them."
struct Subject
    noun::String
    names::Vector{String}
    point::Vector{Vector{Float64}}
    epsilon::Float64
    value::Function
    gradient::Function
end

function check_case(case::Module, wanted::Dict{String,Any}, framework::Val, code::String)::NamedTuple
    for name in (wanted["function"], wanted["inputs"])
        isdefined(case, Symbol(name)) || throw(Unfit("the file defines no `$name`"))
    end
    loss, make = (getfield(case, Symbol(wanted[key])) for key in ("function", "inputs"))
    given = make isa Function ? make(; (Symbol(k) => v for (k, v) in wanted["params"])...) : make
    if !(given isa Tuple) || isempty(given) || !applicable(loss, given...)
        throw(Unfit("`$(wanted["inputs"])` must return a tuple of arguments for `$loss`, as in `(x,)`"))
    end
    x, rest = first(given), Base.tail(given)
    called = get(Base.method_argnames(which(loss, Base.typesof(given...))), 2, :argument)
    named, point = leaves(x, string(called)), doubles(x)
    isempty(named) && throw(Unfit("the first argument holds no floating-point numbers"))
    function call(f, vectors, wide, extra...)
        Random.seed!(0)
        return f(refilled(x, vectors, wide), extra..., refilled(rest, doubles(rest), wide)...)
    end
    result = call(loss, point, false)
    result isa AbstractFloat || throw(Unfit("`$loss` returned a $(typeof(result)), not one float"))
    hasmethod(gradient, Tuple{typeof(framework),Any,Any}) ||
        return (outcome = "skipped", message = "the project has no framework to take the gradient")

    names, epsilon = first.(named), Float64(maximum(eps ∘ eltype ∘ last, named))
    reverse(at, wide) = doubles(call((a...) -> gradient(framework, loss, a...), at, wide))
    value(at, wide) = Float64(call(loss, at, wide))
    found = examine(Subject("gradient", names, point, epsilon, value, reverse))
    if found.outcome == "nonfinite" && isfinite(result)
        search(wide) = call((a...) -> nan_place(framework, loss, a...), point, wide)
        place = search(false)
        # A search that cannot be compiled for pairs of Float32 may be for Float64.
        if place === nothing && epsilon > eps() && isfinite(attempt(value, point, true))
            place = search(true)
        end
        found = with_place(found, place)
    elseif found.outcome == "pass" && wanted["order"] == 2
        random = Random.Xoshiro(2)
        along = [Float64.(Float16.(randn(random, length(leaf)))) for leaf in point]
        slope(at, wide) = sum(map(inner, reverse(at, wide), along))
        product(at, wide) =
            doubles(call((a...) -> hessian_product(framework, loss, a...), at, wide, refilled(x, along, wide)))
        # On a kink, forward and reverse mode may choose different slopes, and this uses both.
        at = found.has_kink ? [nudged(leaf, random, [1]) for leaf in point] : point
        found = examine(Subject("Hessian-vector product", names, at, epsilon, slope, product))
    end
    if found.outcome == "wrong" && occursin(r"ignore_derivatives|\binactive(_noinl)?\(", code)
        return undecided(found.message * "\nbut the file stops a gradient, which the estimate cannot")
    end
    return found
end

inner(a::Vector{Float64}, b::Vector{Float64})::Float64 = sum(a .* b)
magnitude(leaf::Vector{Float64})::Float64 = sqrt(sum(x -> isfinite(x) ? x^2 : 0.0, leaf) / length(leaf))
reach(leaf::Vector{Float64})::Float64 = magnitude(leaf) == 0 ? 1.0 : max(magnitude(leaf), 1e-3)
undecided(message::String) = (; outcome = "inconclusive", message)

function failure(subject::Subject, outcome::String, word::String, guilty, detail::String)
    names = subject.names[guilty]
    message = "the $(subject.noun) is $word in reverse mode, for $(join(names, ", ", " and "))\n$detail"
    return (; outcome, message, signature = "$outcome $(subject.noun)", mode = "reverse mode", leaves = names)
end

function with_place(found::NamedTuple, place)
    place === nothing && return found
    message = "$(found.message)\n$(place.file):$(place.line): the NaN is first seen in the derivative of $(place.operation)"
    return (; found..., message, fault = place, suspects = [place.operation])
end

function examine(subject::Subject)::NamedTuple
    point, value = subject.point, subject.value(subject.point, false)
    if !isfinite(value)
        message = "the value itself is $value, before any derivative is taken"
        return (; outcome = "nonfinite", message, signature = "nonfinite value", mode = "the value")
    end
    real = subject.gradient(point, false)
    if !isempty(local lost = findall(leaf -> !all(isfinite, leaf), real))
        word = any(leaf -> any(isnan, leaf), real) ? "NaN" : "infinite"
        return failure(subject, "nonfinite", word, lost, "the value is finite")
    end
    isapprox(subject.value(point, false), value; rtol = 10subject.epsilon) ||
        return undecided("two calls gave two values; keep no state between calls")
    # A method or a field that is only for Float32 leaves the differences to be taken in that.
    wide = subject.epsilon > eps() && isfinite(attempt(subject.value, point, true))
    verdicts = [examine_leaf(subject, real, leaf, wide) for leaf in eachindex(point)]
    if !isempty(local guilty = findall(found -> found.verdict == :differs, verdicts))
        (; claim, slope, error) = verdicts[guilty[1]]
        claim, slope, error = round.((claim, slope, error); sigdigits = 5)
        detail = "along one direction in $(subject.names[guilty[1]]) it gives $claim, and differences give $slope ± $(round(error; sigdigits = 1))"
        return failure(subject, "wrong", "wrong", guilty, detail)
    elseif !isempty(local unclear = findall(found -> found.verdict != :agrees, verdicts))
        why = Dict(
            :kink => "the function has a kink or a jump there, and at the points nearby",
            :blunt => "differences are too uncertain to tell",
            :rounding => "the rules are right in Float64, but the result in its own type is far off",
        )[verdicts[unclear[1]].verdict]
        return undecided("for $(join(subject.names[unclear], ", ", " and ")), $why; try Float64, or other inputs")
    end
    count = sum(length, point)
    message = "the $(subject.noun) is right in reverse mode, for $count $(count == 1 ? "number" : "numbers")"
    return (; outcome = "pass", message, has_kink = any(found -> found.is_nudged, verdicts))
end

"NaN if the function refuses these arguments, as with a `DomainError`."
function attempt(value::Function, arguments...)::Float64
    try
        return value(arguments...)
    catch
        return NaN
    end
end

"Moved by about 1%, to numbers that a Float32 can hold."
function nudged(x::Vector{Float64}, random, signs::Vector{Int})::Vector{Float64}
    shift = 0.01 .* (0.3 .+ rand(random, length(x))) .* rand(random, signs, length(x))
    return Float32.(x .+ shift .* ifelse.(x .== 0, reach(x), abs.(x)))
end

"A leaf that sits on a kink has no derivative, so its rules are checked just beside it."
function examine_leaf(subject::Subject, real::Vector{Vector{Float64}}, leaf::Int, wide::Bool)
    random, point, x = Random.Xoshiro(leaf), subject.point, subject.point[leaf]
    found = probe_leaf(subject, point, real, leaf, wide)
    for signs in ([1], [-1, 1])
        found.verdict in (:kink, :blunt) || break
        point = copy(point)
        point[leaf] = nudged(x, random, signs)
        isfinite(attempt(subject.value, point, false)) || continue
        found = probe_leaf(subject, point, subject.gradient(point, false), leaf, wide)
    end
    found = (; found..., is_nudged = point !== subject.point)
    (wide && found.verdict != :agrees) || return found
    # Rounding is not the rules' fault, and random numbers may depend on the type.
    widened = subject.gradient(point, true)
    if probe_leaf(subject, point, widened, leaf, true).verdict == :agrees
        apart = magnitude(widened[leaf] - real[leaf]) * reach(x)
        least = 1000subject.epsilon * max(abs(subject.value(point, true)), 1)
        is_slight = apart <= max(least, 0.01maximum(magnitude.(widened) .* reach.(point)))
        is_sound = is_slight || probe_leaf(subject, subject.point, real, leaf, false).verdict == :agrees
        return (; found..., verdict = is_sound ? :agrees : :rounding)
    end
    return found
end

"The worst verdict of one direction uphill and two at random, in which all elements count alike."
function probe_leaf(subject::Subject, point, gradient, leaf::Int, wide::Bool)
    random, x, g = Random.Xoshiro(leaf), point[leaf], gradient[leaf]
    sizes, epsilon = sort!(filter(!iszero, abs.(g))), wide ? eps() : subject.epsilon
    typical = isempty(sizes) ? 0.0 : max(sizes[cld(end, 2)], 0.01sum(sizes) / length(sizes))
    largest = maximum(magnitude.(gradient) .* reach.(point))
    # In a narrow type, a slope that is small beside the others is mostly rounding.
    least = max((epsilon > eps() ? 1e-2 : 1e-6) * largest, 1e-7 * min(abs(subject.value(point, wide)), 1))
    typical = max(typical, (least == 0 ? 1e-7 : least) / reach(x))
    found = map((true, false, false)) do is_uphill
        signs = ifelse.(is_uphill .& (g .!= 0), sign.(g), rand(random, (-1.0, 1.0), length(x)))
        part = signs .* (0.5 .+ rand(random, length(x))) .* (reach(x) * typical) ./ max.(abs.(g), typical)
        unit = reach(x) * typical * max(length(sizes), 1)^(is_uphill ? 1.0 : 0.5)
        value(step) = attempt(subject.value, [n == leaf ? x + step * part : y for (n, y) in enumerate(point)], wide)
        claim, scale = inner(g, part), length(x) == 1 ? only(part) : 1.0
        (; verdict, slope, error) = compare_slope(value, claim, max(TOLERANCE, 4subject.epsilon) * unit, epsilon)
        (; verdict, claim = claim / scale, slope = slope / scale, error = abs(error / scale))
    end
    return argmin(one -> findfirst(==(one.verdict), (:kink, :differs, :blunt, :agrees)), found)
end
