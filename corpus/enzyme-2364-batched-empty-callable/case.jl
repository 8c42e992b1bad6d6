using Enzyme

mutable struct Copier end

(::Copier)(y::Vector{Float64}, x::Vector{Float64}) = (copyto!(y, x); nothing)

function run(; shadowed::Bool = true)
    f = shadowed ? BatchDuplicated(Copier(), (Copier(), Copier())) : Const(Copier())
    x = BatchDuplicated([0.5, 1.5], ([1.0, 2.0], [3.0, 4.0]))
    y = BatchDuplicated(zeros(2), (zeros(2), zeros(2)))
    autodiff(Forward, f, Const, y, x)
    return y.dval
end
