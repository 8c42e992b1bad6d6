using Enzyme

mutable struct Handle
    value::Float64
end

const RELEASED = Ref(0)

release(::Handle) = (RELEASED[] += 1; nothing)
@noinline squared(handle::Handle) = handle.value^2

with_finalizer(x::Float64) = squared(finalizer(release, Handle(x)))
without(x::Float64) = squared(Handle(x))

function run(; finalized::Bool = true)
    return autodiff(Forward, finalized ? with_finalizer : without, Duplicated(1.5, 1.0))[1]
end
