# Describe the active project, and precompile `package`, unless that is empty.

include("project.jl")

function probe(package::String, output::String)::Int
    project = PROJECT[]
    Base.set_active_project(project)
    preload(package)
    manifest = Base.project_file_manifest_path(project)
    entries = manifest === nothing ? Dict() : get(TOML.parsefile(manifest), "deps", Dict())
    packages = Dict("julia" => string(VERSION))
    sources, revisions = Dict{String,String}(), Dict{String,String}()
    for (name, (entry,)) in entries
        packages[name] = get(entry, "version", string(VERSION))
        if haskey(entry, "path")
            sources[name] = abspath(dirname(manifest), entry["path"])
        elseif haskey(entry, "repo-rev")
            revisions[name] = entry["git-tree-sha1"]
        end
    end
    # A package's own checkout is a project too, and is absent from its manifest.
    own = TOML.parsefile(project)
    if haskey(own, "name") && haskey(own, "version")
        packages[own["name"]] = own["version"]
        sources[own["name"]] = dirname(project)
    end
    roots = [dirname(Sys.BINDIR); dirname(project); DEPOT_PATH]
    write(output, sprint(json, (; packages, sources, revisions, roots, gpu = "")))
    return 0
end
