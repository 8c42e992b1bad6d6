using Enzyme

product(pair::Tuple) = pair[1] * pair[2]

function run(; mixed::Bool = true)
    pair = mixed ? (2.0, 3.0f0) : (2.0, 3.0)
    return Float64[gradient(Forward, product, pair)[1]...]
end
