using Enzyme

flatten() = ()
flatten(item, rest...) = (item..., flatten(rest...)...)

function loss(items::Vector)
    total = 0.0
    for part in flatten(items...)
        total += sum(abs2, part)::Float64
    end
    return total
end

function run(; start::Float64 = 1.0)
    shadow = [(start, [start])]
    autodiff(Reverse, loss, Active, Duplicated([(2.0, [3.0])], shadow))
    return [shadow[1][1], shadow[1][2][1]]
end
