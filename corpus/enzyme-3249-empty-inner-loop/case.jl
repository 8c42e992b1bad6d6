using Enzyme

mutable struct Cell
    state::Vector{Float64}
end

@noinline step!(cell::Cell, input::Float64) = (cell.state .+= input; nothing)

function loss(cell::Cell, input::Float64, rounds::Int, steps::Int)
    total = 0.0
    for _ = 1:rounds
        for _ = 1:steps
            step!(cell, input)
        end
        total += first(cell.state)
    end
    return total
end

function run(; steps::Int = 0)
    cell = Duplicated(Cell(ones(2)), Cell(zeros(2)))
    autodiff(set_runtime_activity(Reverse), loss, Active, cell, Const(0.5), Const(2), Const(steps))
    return cell.dval.state
end
