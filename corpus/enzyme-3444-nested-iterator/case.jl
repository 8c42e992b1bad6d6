using Enzyme

struct Group
    members::Vector{Int}
end

struct Walk
    groups::Vector{Group}
    columns::Vector{Vector{Float64}}
end

function Base.iterate(walk::Walk, (group, member)::Tuple{Int,Int} = (1, 0))
    while group <= length(walk.groups)
        members = @inbounds walk.groups[group].members
        if member == 0
            isempty(members) && (group += 1; continue)
            member = 1
        end
        if member <= length(members)
            return @inbounds(walk.columns[members[member]]), (group, member + 1)
        end
        group, member = group + 1, 0
    end
    return nothing
end

function loss(x::Vector{Float64})
    groups = [Group([1])]
    push!(groups, Group([2]))
    total = 0.0
    for column in Walk(groups, [[x[1]], [2 * x[1]]])
        @inbounds for entry in column
            total += entry
        end
    end
    return total
end

function run(; reverse::Bool = true)
    mode = Base.inferencebarrier(set_runtime_activity(reverse ? Reverse : Forward))
    return collect(gradient(mode, loss, [1.0])[1])
end
