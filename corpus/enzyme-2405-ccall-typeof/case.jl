using Enzyme

function with_ccall(x::Float64)
    ccall(:jl_typeof, Cvoid, (Ref{Float64},), Ref(x))
    return 2x
end

with_builtin(x::Float64) = (typeof(Ref(x)); 2x)

function run(; foreign::Bool = true)
    return autodiff(Reverse, foreign ? with_ccall : with_builtin, Active(0.5))[1][1]
end
