# Measure this process, and use up its memory mappings.

const CLOCKS_PER_SEC = 1_000_000

cpu_seconds()::Float64 = ccall(:clock, Clong, ()) / CLOCKS_PER_SEC
page_size()::Int = ccall(:getpagesize, Cint, ())
mappings()::Int = countlines("/proc/self/maps")

function footprint()::NamedTuple
    GC.gc()
    pages = parse(Int, split(read("/proc/self/statm", String))[2])
    return (rss_bytes = pages * page_size(), mappings = mappings())
end

"Take all but `free` of the mappings that the kernel allows a process."
function leave_mappings(free::Int)::Nothing
    pages = parse(Int, readline("/proc/sys/vm/max_map_count")) - mappings() - free
    pages > 0 || return nothing
    page, private_anonymous, readable = page_size(), 0x22, 0x1
    start = @ccall mmap(
        0::Int, (pages * page)::Csize_t, 0::Cint, private_anonymous::Cint, (-1)::Cint, 0::Int
    )::Int
    # Neighbouring pages with different permissions cannot be merged into one mapping.
    protect(n) = @ccall mprotect((start + n * page)::Int, page::Csize_t, readable::Cint)::Cint
    if start == -1 || any(n -> protect(n) != 0, 1:2:pages-1)
        throw(Unfit("the harness could not use up the process's mappings"))
    end
    return nothing
end
