# Enzyme 0.13.46 gives the wrong slope for an element picked by an index known only at run time.
using Enzyme

element(r, v, at) = hypot.(hypot.(v, 2.0 + sin(r)), 2.0 .+ sin.(v))[at]

r, v = -0.3, [1.1, -0.5, -0.2]
slope = autodiff(Reverse, element, Active, Active(r), Const(v), Const(1))[1][1]
exact = (2 + sin(r)) * cos(r) / element(r, v, 1)
@assert slope ≈ exact "got $slope, expected $exact"
