# A fork server, which forks once for each job. Linux only, and only with one Julia thread.

const PR_SET_PDEATHSIG, PR_SET_CHILD_SUBREAPER = 1, 36
const SIGKILL, SIG_SETMASK, WNOHANG = 9, 2, 1

fork()::Cint = checked(@ccall fork()::Cint)
prctl(option::Int, value::Int)::Cint = @ccall prctl(option::Cint; value::Culong)::Cint

"Returns only in a worker, with the path of its request."
function serve(python::String, launch::String, home::String, packages::String...)::String
    Threads.maxthreadid() == 1 || error("a fork would lose this Julia's other threads")
    foreach(package -> preload(package, warm_up, warm_up_fully), packages)
    compile_worker(home)
    # The other way in which Julia writes code is to shared memory, where forks would collide.
    any(endswith("/mem"), values(descriptors())) || error("this Julia's JIT cannot be forked")
    GC.gc()
    folder = open(joinpath(home, "orders")) do orders
        open(replies -> fork_wardens(orders, replies), joinpath(home, "replies"), "w")
    end
    worker = fork()
    if worker != 0
        command = [python, "-IS", launch, "warden:attach", string(worker)]
        @ccall execv(python::Cstring, command::Ptr{Ptr{UInt8}})::Cint
        @ccall _exit(127::Cint)::Cvoid
    end
    become_worker(folder)
    return joinpath(folder, "request")
end

"Have the worker's own code compiled once, by running a job that does nothing."
function compile_worker(home::String)::Nothing
    steps = [Dict{String,Any}("at" => 1, "times" => 1, "params" => Dict{String,Any}())]
    request = TOML.parse(sprint(TOML.print, Dict("steps" => steps, "gauge" => "none")))
    request["wants_value"], request["wants_tree"] = true, false
    for result in (1.0, [1.0], ones(1, 1))
        run_steps(() -> result, request, joinpath(home, "events.jsonl"))
    end
    send(joinpath(home, "events.jsonl"), "phase"; name = "exit")
    return nothing
end

"Returns only in a job's warden, with that job's folder."
function fork_wardens(orders::IOStream, replies::IOStream)::String
    reply(number) = (write(replies, "$number\n"); flush(replies))
    reply(0)
    for folder in eachline(orders)
        pipes = [
            open(joinpath(folder, name), mode) for
            (name, mode) in ("stop" => "r", "report" => "w", "log" => "w")
        ]
        while (@ccall waitpid((-1)::Cint, C_NULL::Ptr{Cint}, WNOHANG::Cint)::Cint) > 0 end
        warden = fork()
        if warden == 0
            @ccall setsid()::Cint
            prctl(PR_SET_CHILD_SUBREAPER, 1)
            redirect_descriptors(map(descriptor, pipes)...)
        end
        foreach(close, pipes)
        warden == 0 && return folder
        reply(warden)
    end
    exit()
end

function become_worker(folder::String)::Nothing
    unshare_descriptors()
    @ccall setsid()::Cint
    prctl(PR_SET_PDEATHSIG, SIGKILL)
    open(null -> dup2(descriptor(null), 0), "/dev/null")
    dup2(2, 1)
    # The thread that waited for SIGTERM and SIGINT is gone, so they must act by themselves.
    @ccall sigprocmask(SIG_SETMASK::Cint, zeros(UInt8, 128)::Ptr{UInt8}, C_NULL::Ptr{UInt8})::Cint
    cd(joinpath(folder, "work"))
    ENV["PWD"], ENV["TMPDIR"] = pwd(), joinpath(folder, "tmp")
    Libc.srand()
    Random.seed!()
    activate_copy()
    return nothing
end
