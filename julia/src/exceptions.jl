# An exception as the host judges it.

"The case or the harness is at fault, not the framework."
struct Unfit <: Exception
    reason::String
end

unwrap(error) = error
unwrap(error::LoadError) = unwrap(error.error)

function describe(error, backtrace)::NamedTuple
    if error isa CompositeException && !isempty(error)
        return describe(first(error.exceptions), backtrace)
    elseif error isa TaskFailedException
        inner, trace = last(current_exceptions(error.task))
        return describe(unwrap(inner), trace)
    end
    types, type = String[], typeof(error)
    while type !== Any
        push!(types, string(nameof(type)))
        type = supertype(type)
    end
    # The case may have loaded the package that says how its exceptions are shown.
    shown = Base.invokelatest(sprint, showerror, error)
    message = first(chopprefix(shown, types[1] * ": "), 10_000)
    frames = [
        (var"function" = string(frame.func), file = string(frame.file)) for
        frame in first(stacktrace(backtrace), 100)
    ]
    absent = error isa ArgumentError ? match(r"^Package (\w+) not found", message) : nothing
    return (; types, message, frames, missing_package = absent === nothing ? nothing : absent[1])
end
