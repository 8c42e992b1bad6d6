"""
Runs one adbench job in Julia. It loads without Enzyme, whose calls are all in the extension.
"""
module ADBenchWorker

import Random
import TOML

include("channel.jl")
include("gauges.jl")
include("numbers.jl")
include("exceptions.jl")
include("job.jl")
include("probe.jl")
include("descriptors.jl")
include("parent.jl")

"Take one small gradient, which makes Julia compile Enzyme. Defined by the extension."
function warm_up end

"Reach the rest of Enzyme's compiler, which a parent does once for all its jobs. Likewise defined."
function rehearse end

has_enzyme()::Bool = Base.identify_package("Enzyme") !== nothing
load_enzyme()::Module = Base.require(Main, :Enzyme)

"Make Julia compile Enzyme, which is start-up and no part of any case's time."
function start_enzyme()::Nothing
    has_enzyme() || return nothing
    load_enzyme()
    return Base.invokelatest(warm_up)
end

"`job REQUEST`, `probe OUTPUT` or `parent ...`. Returns the exit status."
function main(arguments::Vector{String})::Int
    command, rest... = arguments
    empty!(ARGS)
    command == "probe" && return probe(rest[1])
    return run_job(TOML.parsefile(command == "parent" ? serve(rest...) : rest[1]))
end

precompile(main, (Vector{String},))
precompile(serve, (String, String, String))
precompile(serve, (String, String, String, String))

end
