using Enzyme

mutable struct Point
    x::Float64
end

const READER = Ref{Any}()

read_x(point::Point, ::Symbol) = point.x
loss(point::Point) = (READER[](point, :x)::Float64)^2

function run(; builtin::Bool = true)
    READER[] = builtin ? getfield : read_x
    point = Duplicated(Point(1.5), Point(0.0))
    autodiff(Reverse, loss, Active, point)
    return point.dval.x
end
