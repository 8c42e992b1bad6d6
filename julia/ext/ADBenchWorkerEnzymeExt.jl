module ADBenchWorkerEnzymeExt

import ADBenchWorker
using Enzyme: Active, Duplicated, Reverse, autodiff

energy(x::Vector{Float64})::Float64 = sum(abs2, x)

function ADBenchWorker.warm_up()::Nothing
    autodiff(Reverse, energy, Active, Duplicated([1.0, 2.0], zeros(2)))
    return nothing
end

end
