# Give each job a copy of the project, so that a case's `Pkg.add` edits only that copy.

"The project under test."
const PROJECT = Ref("")
"This process's copy of it."
const COPY = Ref("")

function __init__()::Nothing
    # Precompiling an extension loads this package too.
    (@ccall jl_generating_output()::Cint) == 0 || return nothing
    project = Base.active_project()
    (project === nothing || !isfile(project)) && return nothing
    PROJECT[] = project
    # The original still gives its preferences and, if it is a package's checkout, that package.
    insert!(LOAD_PATH, min(2, length(LOAD_PATH) + 1), project)
    activate_copy()
    return nothing
end

function activate_copy()::Nothing
    folder = mktempdir(; cleanup = false)
    copy = joinpath(folder, "Project.toml")
    project = TOML.parsefile(PROJECT[])
    filter!(entry -> entry.first in ("deps", "weakdeps", "extras", "compat", "sources"), project)
    foreach(source -> anchor!(source, PROJECT[]), values(get(project, "sources", Dict())))
    open(file -> TOML.print(file, project), copy, "w")
    original = Base.project_file_manifest_path(PROJECT[])
    if original !== nothing
        manifest = TOML.parsefile(original)
        for entries in values(get(manifest, "deps", Dict())), entry in entries
            anchor!(entry, original)
        end
        open(file -> TOML.print(file, manifest), joinpath(folder, "Manifest.toml"), "w")
    end
    Base.set_active_project(copy)
    # `Pkg.activate()` goes back to the first project in the load path.
    filter!(!=(COPY[]), LOAD_PATH)
    insert!(LOAD_PATH, findfirst(==(PROJECT[]), LOAD_PATH), copy)
    COPY[] = copy
    return nothing
end

"Make an entry's path absolute, given the file that it is relative to."
function anchor!(entry::AbstractDict, file::String)::Nothing
    haskey(entry, "path") && (entry["path"] = abspath(dirname(file), entry["path"]))
    return nothing
end
