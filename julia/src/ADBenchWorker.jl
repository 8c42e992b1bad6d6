"""
Runs one adbench job in Julia. It loads without Enzyme, whose calls are all in the extension.
"""
module ADBenchWorker

import TOML

include("channel.jl")
include("gauges.jl")
include("numbers.jl")
include("exceptions.jl")
include("job.jl")
include("probe.jl")

"Take one small gradient, which makes Julia compile Enzyme. Defined by the extension."
function warm_up end

has_enzyme()::Bool = Base.identify_package("Enzyme") !== nothing
load_enzyme()::Module = Base.require(Main, :Enzyme)

"`job REQUEST` or `probe OUTPUT`. Returns the exit status."
function main(arguments::Vector{String})::Int
    command, file = arguments
    empty!(ARGS)
    return command == "probe" ? probe(file) : run_job(TOML.parsefile(file))
end

precompile(main, (Vector{String},))

end
