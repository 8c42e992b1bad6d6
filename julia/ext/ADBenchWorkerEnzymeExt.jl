module ADBenchWorkerEnzymeExt

import ADBenchWorker
import Enzyme
using Enzyme: Active, Duplicated, Forward, Reverse, autodiff

energy(x::Vector{Float64})::Float64 = sum(abs2, x)

function ADBenchWorker.warm_up(::Val{:Enzyme})::Nothing
    autodiff(Reverse, energy, Active, Duplicated([1.0, 2.0], zeros(2)))
    return nothing
end

# Allocation, a broadcast, a dynamic call and an error path: each has its own rules to compile.
function mixed(x::Vector{Float64})::Float64
    y = x .* x
    y[1] < 0 && error("negative: $(y[1])")
    return Base.inferencebarrier(energy)(y)::Float64 + sin(y[2])
end

function ADBenchWorker.warm_up_fully(::Val{:Enzyme})::Nothing
    # A release that fails at this is slower to start its jobs, and no less fit for them.
    try
        Enzyme.gradient(Enzyme.set_runtime_activity(Reverse), mixed, [1.0, 2.0])
        autodiff(Forward, mixed, Duplicated([1.0, 2.0], ones(2)))
    catch
    end
    return nothing
end

end
