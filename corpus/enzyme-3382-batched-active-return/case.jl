using Enzyme

product(x::Vector{Float64}) = x[1] * x[2]

function run(; batched::Bool = true)
    x, shadows = [2.0, 3.0], (zeros(2), zeros(2))
    if batched
        autodiff(Reverse, product, Active, BatchDuplicated(x, shadows))
    else
        foreach(dx -> autodiff(Reverse, product, Active, Duplicated(x, dx)), shadows)
    end
    return shadows
end
