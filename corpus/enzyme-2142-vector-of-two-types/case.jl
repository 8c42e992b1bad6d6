using Enzyme

abstract type Term end

struct Left <: Term
    weight::Float64
end

struct Right <: Term
    weight::Float64
end

score(term::Term, x::Float64) = term.weight * x

function loss(x::Vector{Float64}, ::Val{Second}) where {Second}
    terms = [Left(2.0), Second(3.0)]
    return sum(n -> score(terms[n], x[n]), 1:2)
end

two_types(x::Vector{Float64}) = loss(x, Val(Right))
one_type(x::Vector{Float64}) = loss(x, Val(Left))

function run(; mixed::Bool = true)
    return collect(gradient(Forward, Const(mixed ? two_types : one_type), [0.5, 1.5])[1])
end
