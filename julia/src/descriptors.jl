# Give a fork its own copy of each kernel object that Julia's runtime holds open.

const O_RDWR, O_CLOEXEC = 0o2, 0o2000000
const F_GETFL, F_SETFL, FIONREAD, EPOLL_CTL_ADD = 3, 4, 0x541B, 1

checked(result::Cint)::Cint = (systemerror("preparing a fork", result < 0); result)
descriptor(file::IOStream)::Cint = Base.cconvert(Cint, fd(file))
dup2(from::Integer, to::Integer)::Cint = checked(@ccall dup2(from::Cint, to::Cint)::Cint)

"What each open descriptor refers to."
function descriptors()::Dict{Int,String}
    links = filter(islink, readdir("/proc/self/fd"; join = true))
    return Dict(parse(Int, basename(link)) => readlink(link) for link in links)
end

"Put `new` in the place of `old`, with its flags."
function swap(new::Integer, old::Int)::Nothing
    flags = checked(@ccall fcntl(old::Cint, F_GETFL::Cint)::Cint)
    @ccall fcntl(new::Cint, F_SETFL::Cint; flags::Cint)::Cint
    checked(@ccall dup3(new::Cint, old::Cint, O_CLOEXEC::Cint)::Cint)
    @ccall close(new::Cint)::Cint
    return nothing
end

function redirect_descriptors(stop::Cint, report::Cint, log::Cint)::Nothing
    held = descriptors()
    # Julia's `stdout` and `stderr` write to copies of 1 and 2.
    for (number, target) in held
        number > 2 && target == held[2] && dup2(log, number)
    end
    foreach(dup2, (stop, report, log), 0:2)
    return nothing
end

function unshare_descriptors()::Nothing
    held = descriptors()
    for (number, target) in held
        if endswith(target, "/mem")
            # The JIT writes code through this, and would write it into the fork server.
            swap(checked(@ccall open("/proc/self/mem"::Cstring, O_RDWR::Cint)::Cint), number)
        elseif target == "anon_inode:[eventfd]"
            swap(checked(@ccall eventfd(0::Cuint, 0::Cint)::Cint), number)
        end
    end
    for pipe in unique(filter(startswith("pipe:"), collect(values(held))))
        ends = sort(findall(==(pipe), held))
        length(ends) == 2 && ends[1] > 2 && renew_pipe(ends...)
    end
    # Last, since it watches the others. Shared, it would hand one job's timers to another.
    foreach(renew_epoll, findall(==("anon_inode:[eventpoll]"), held))
    return nothing
end

"libuv passes signals to itself through one pipe, and keeps a byte in another as a lock."
function renew_pipe(reading::Int, writing::Int)::Nothing
    waiting, new = Ref{Cint}(0), zeros(Cint, 2)
    checked(@ccall ioctl(reading::Cint, FIONREAD::Culong; waiting::Ptr{Cint})::Cint)
    checked(@ccall pipe(new::Ptr{Cint})::Cint)
    @ccall write(new[2]::Cint, zeros(UInt8, waiting[])::Ptr{UInt8}, waiting[]::Csize_t)::Cssize_t
    foreach(swap, new, (reading, writing))
    return nothing
end

function renew_epoll(old::Int)::Nothing
    new = checked(@ccall epoll_create1(0::Cint)::Cint)
    for watch in eachmatch(r"tfd: *(\d+) events: *(\w+)", read("/proc/self/fdinfo/$old", String))
        number = parse(UInt32, watch[1])
        # libuv keeps the descriptor as the event's data, which follows padding except on x86-64.
        padding = Sys.ARCH === :x86_64 ? UInt32[] : UInt32[0]
        event = UInt32[parse(UInt32, watch[2]; base = 16); padding; number; 0]
        checked(@ccall epoll_ctl(new::Cint, EPOLL_CTL_ADD::Cint, number::Cint, event::Ptr{UInt32})::Cint)
    end
    return swap(new, old)
end
