using Enzyme

leading(v::Vector{Float64}) = v[1]
product(pair::Tuple) = leading(pair[1]) * leading(pair[2])

dynamic(c::Vector{Float64}, x::Vector{Float64}) = product((Base.inferencebarrier(c), x))::Float64
static(c::Vector{Float64}, x::Vector{Float64}) = product((c, x))

function run(; hidden::Bool = true)
    c, x = [2.0], Duplicated([3.0], [0.0])
    autodiff(set_runtime_activity(Reverse), hidden ? dynamic : static, Active, Const(c), x)
    return [x.dval[1], c[1]]
end
