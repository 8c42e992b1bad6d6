using Enzyme

struct Linear
    cutoff::Float32
    enabled::Bool
end

struct Offset
    cutoff::Float32
    enabled::Bool
end

mutable struct System{T}
    x::Float32
    terms::T
end

energy(::Linear, system::System) = system.x
energy(::Offset, system::System) = 1.0f0

total(terms::Tuple{Any}, system::System) = energy(terms[1], system)
total(terms::Tuple, system::System) = energy(terms[1], system) + total(Base.tail(terms), system)

function with_filter(x::Float32, terms::Tuple)
    system = System(x, terms)
    return total(filter(term -> term.enabled, system.terms), system)
end

function with_branch(x::Float32, terms::Tuple)
    system = System(x, terms)
    return sum(map(term -> term.enabled ? energy(term, system) : 0.0f0, system.terms))
end

function run(; filtered::Bool = true)
    f = Base.inferencebarrier(filtered ? with_filter : with_branch)
    terms = Const((Linear(1.0f0, true), Offset(2.0f0, true)))
    return autodiff(set_runtime_activity(Reverse), f, Active, Active(0.5f0), terms)[1][1]
end
