"""Code that makes a reusable PyTorch program give the names of its primitives, not its value."""

LISTING = """

from torch.utils._python_dispatch import TorchDispatchMode


class Listing(TorchDispatchMode):
    names = set()

    def __torch_dispatch__(self, operator, types, arguments=(), options=None):
        name, tensors = operator.overloadpacket.__name__, list(filter(torch.is_tensor, arguments))
        if tensors and name not in ("detach", "lift_fresh", "_to_copy"):
            self.names.add(name + "[]" * any(x.ndim for x in tensors))
        return operator(*arguments, **(options or {}))


def transformed(*inputs, function=transformed):
    with Listing() as listing:
        function(*inputs)
    return list(" ".join(listing.names).encode())
"""
