using Enzyme

const Slots = Vector{Vector{Float64}}

store!(slots::Slots, x::Vector{Float64}) = (slots[1] = 2 .* x; nothing)

function tangents!(shadows::NTuple{2,Slots}, batched::Bool)
    x, seeds = [0.5, 1.5], ([1.0, 2.0], [3.0, 4.0])
    if batched
        autodiff(Forward, store!, BatchDuplicated([zeros(2)], shadows), BatchDuplicated(x, seeds))
    else
        for (shadow, seed) in zip(shadows, seeds)
            autodiff(Forward, store!, Duplicated([zeros(2)], shadow), Duplicated(x, seed))
        end
    end
    return nothing
end

function run(; batched::Bool = true)
    shadows = ([zeros(2)], [zeros(2)])
    tangents!(shadows, batched)
    # Once the shadows are old, only a write barrier keeps what is stored in them alive.
    foreach(_ -> GC.gc(false), 1:3)
    tangents!(shadows, batched)
    GC.gc(false)
    litter = [string(n) for n = 1:100_000]
    GC.@preserve litter GC.gc()
    return map(only, shadows)
end
