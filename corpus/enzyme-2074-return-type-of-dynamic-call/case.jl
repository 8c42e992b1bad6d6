using Enzyme

struct First end
struct Second end
struct Inferred end
struct Hidden end

score(::Union{First,Second}, column) = sum(column)

@inline draw(::Inferred) = ones(2, 3)
@inline draw(::Hidden) = Base.inferencebarrier(ones(2))

function factor(problem, columns::AbstractArray)
    isempty(columns) && return sum(Base.Fix1(score, problem), columns)
    sum(@inbounds first(columns))
    return 2.0
end

loss(x::Float64, problem, source) = x * factor(problem, eachcol(draw(source)))

function run(; hidden::Bool = true)
    pairs = [(First(), Inferred()), (Second(), hidden ? Hidden() : Inferred())]
    return map(pairs) do (problem, source)
        autodiff(Reverse, loss, Active, Active(0.5), Const(problem), Const(source))[1][1]
    end
end
