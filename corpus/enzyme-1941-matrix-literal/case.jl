using Enzyme

from_literal(x::Float64) = sum([1.0 x; 0.0 2x])
from_vector(x::Float64) = sum(reshape([1.0, 0.0, x, 2x], 2, 2))

function run(; literal::Bool = true)
    return autodiff(Forward, literal ? from_literal : from_vector, Duplicated(0.5, 1.0))[1]
end
