# The worker's side of the protocol: one JSON event a line, appended to a file.
# Julia's standard library has no JSON, and a worker may count on nothing else.

json(io::IO, ::Nothing) = print(io, "null")
json(io::IO, x::Integer) = print(io, x)
json(io::IO, x::Float64) = print(io, isinf(x) ? (x > 0 ? "Infinity" : "-Infinity") : x)

function json(io::IO, text::AbstractString)
    print(io, '"')
    for c in text
        if !isvalid(c)
            print(io, '\ufffd')
        elseif c < ' ' || c == '"' || c == '\\'
            print(io, "\\u", string(UInt32(c); base = 16, pad = 4))
        else
            print(io, c)
        end
    end
    print(io, '"')
end

function json(io::IO, (key, value)::Pair)
    json(io, string(key))
    print(io, ':')
    json(io, value)
end

json(io::IO, items::AbstractVector) = json_items(io, '[', items, ']')
json(io::IO, table::Union{AbstractDict,NamedTuple}) = json_items(io, '{', pairs(table), '}')

function json_items(io::IO, opening::Char, items, closing::Char)
    print(io, opening)
    for (n, item) in enumerate(items)
        n > 1 && print(io, ',')
        json(io, item)
    end
    print(io, closing)
end

function send(channel::String, event::String; fields...)::Nothing
    line = sprint(json, (; event, fields...))
    open(io -> println(io, line), channel, "a")
    return nothing
end
