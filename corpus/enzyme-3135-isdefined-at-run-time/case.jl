using Enzyme

mutable struct Node
    value::Float64
    next::Any
end

function by_index(x::Float64)
    node, total = Node(x, x), 0.0
    for n = 1:nfields(node)
        isdefined(node, n) && (total += x)
    end
    return total
end

function by_name(x::Float64)
    node = Node(x, x)
    return (isdefined(node, :value) + isdefined(node, :next)) * x
end

function run(; indexed::Bool = true)
    return autodiff(Forward, indexed ? by_index : by_name, Duplicated(0.5, 1.0))[1]
end
