using Enzyme

once(x::Float64) = autodiff_deferred(Forward, Const(sin), Duplicated, Duplicated(x, 1.0))[1]
twice(x::Float64) = autodiff_deferred(Forward, Const(once), Duplicated, Duplicated(x, 1.0))[1]

run(; third::Bool = true) = autodiff(Forward, third ? twice : once, Duplicated(0.5, 1.0))[1]
