"""PyTorch's side of the suite: what the shared models are written with, and models of its own."""

import copy
import itertools
import warnings

import numpy as np
import torch
from torch import nn
from torch.utils.checkpoint import checkpoint

xp, stop, relu = torch, torch.detach, torch.relu


def array(values):
    return torch.tensor(np.asarray(values)).to(
        torch.long if np.asarray(values).dtype == int else torch.float32
    )


def scaling(factor, only=None):
    """The identity, with a rule that multiplies the gradient, in any type or `only` in one."""

    class Same(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            return x.clone()

        @staticmethod
        def backward(context, g):
            return g * torch.as_tensor(factor).to(g) if only in (None, g.dtype) else g

    return Same.apply


torch.manual_seed(0)
X, LABELS, MIX = torch.randn(8, 4), torch.arange(8) % 3, torch.randn(4, 4)


def sine_off_by(factor):
    class Sine(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            context.save_for_backward(x)
            return torch.as_tensor(np.sin(x.detach().numpy()))

        @staticmethod
        def backward(context, cotangent):
            return factor * cotangent.float() * context.saved_tensors[0].detach().cos()

    return Sine.apply


def classify(model, x, labels):
    return 1e5 + nn.functional.cross_entropy(model(x).float(), labels)


def with_stops(w):
    with torch.no_grad():
        target = (X @ w).max()
    noise = torch.randn_like(w) + torch.distributions.Normal(w, 1.0).rsample()
    hard = w + (w.round() - w).detach()
    return ((X @ MIX @ (hard + noise) - target) ** 2).mean() * w.data.norm()


def recurrent(modules, x):
    states, _ = modules["lstm"](x[:, None])
    return modules["attention"](states).square().mean(-1).sum() + states.sum()


def ruled(sine):
    def loss(params):
        bent = sine(params["gain"])  # fault
        return torch.relu(X @ params["w"]).sum() + bent

    return loss, {"w": torch.randn(4, 50), "gain": 0.3}


class Exponential(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        context.slope = x.exp()
        return x.exp()

    @staticmethod
    def backward(context, cotangent):
        return cotangent * context.slope


def with_a_saved_slope(x):
    grown = Exponential.apply(x)  # fault
    return (grown**2).sum()


def clamped_angle(x):
    angles = torch.acos(x.clamp(-1, 1) * 1.0 + 0)  # fault
    return angles.sum()


def padded(w):
    harmless = torch.where(LABELS > 9, 0, torch.relu(X @ w).sqrt()).sum()
    sizes = (X * w * (LABELS > 0)[:, None]).square().sum(-1).sqrt()  # fault
    return harmless + sizes.sum()


def logarithm(w):
    logs = torch.log(X @ w)  # fault
    return logs.tanh().sum()


class Growing(nn.Module):
    """Its table grows with the longest input seen."""

    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(4, 4)
        self.grow(2)

    def grow(self, size):
        self.size = size
        self.register_buffer("table", torch.arange(size).cos()[:, None])

    def forward(self, x):
        if len(x) > self.size:
            self.grow(len(x))
        return self.linear(x) * self.table[: len(x)]


def squared(model, x):
    return model(x).square().mean()


def checkpointed(model, x):
    return checkpoint(model[1], model[0](x), use_reentrant=True).square().mean()


def in_a_closure(parameters, x):
    return scaling(-2)(plain(x)).square().mean()  # fault


def in_a_work_array(w, work):
    work.detach_().zero_()
    work.add_(scaling(-2)(w) ** 2)  # fault
    return work.sum()


def cut_head(heads, x):
    box = heads["box"](x).data  # fault
    return heads["kind"](x).square().mean() + box.square().mean()


def from_a_list(p):
    rotation = torch.tensor([[p["turn"].cos(), p["turn"].sin()]])  # fault
    return (rotation @ MIX[:2] + p["shift"]).square().sum()


def in_a_new_parameter(w):
    turned = torch.nn.Parameter(w.sin())  # fault
    return (turned * w).sum()


def second_argument(a, b):
    return a * scaling(-1)(b)  # fault


def complex_beside_real(p):
    return p["gain"] * scaling(1 + 1j)(p["z"]).sin().abs().sum()  # fault


@torch.compile(backend="aot_eager")
def miscompiled(x):
    """As if the compiler took the sine's slope for twice what it is."""
    return (2 * x - x.detach() if torch.compiler.is_compiling() else x).sin()


def partly_cut(p):
    scale = p[1].item()  # fault
    return p[0] * scale + p[1]


def through_numpy(w):
    bent = torch.from_numpy(np.sin(w.detach().numpy()))
    return (w * bent).sum()


def shrunk(w):
    kept = nn.functional.softshrink(w, 0.0)  # fault
    return (kept * X[0]).sum()


class Doubling(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        return torch.cat([2 * x[:1], x[1:]])

    @staticmethod
    def backward(context, g):
        g[0] = 2 * g[0]
        return g


def doubling(w):
    return Doubling.apply(w).sum()  # fault


def in_a_view(w):
    table = torch.zeros(2, 4, dtype=w.dtype)
    table[0] = w.sin()
    table[1].add_(scaling(1.1)(w))  # fault
    return table.square().sum()


def overwritten(model, x):
    hidden = model(x).sigmoid()
    hidden += 1  # fault
    return hidden.sum()


def recomputed(is_reentrant):
    def loss(w):
        passes = itertools.count(1)

        def block(x):
            scaled = x * next(passes)  # fault
            return scaled.sin()

        return checkpoint(block, w.cos(), use_reentrant=is_reentrant).sum()

    return loss


def inside_a_checkpoint(w):
    def block(x):
        return scaling(2)(x).sin()  # fault

    return checkpoint(block, w.cos(), use_reentrant=True).sum()


def hooked_inside(w):
    (hidden := w.sin()).register_hook(lambda gradient: gradient / 2)  # fault
    return hidden.square().sum()


def all_masked(attention, x):
    padding = torch.tensor([[False] * 4, [True] * 4])
    return attention(x, x, x, key_padding_mask=padding)[0].sum()  # fault


def eigenvectors(w):
    return torch.linalg.eigh(w @ w.T)[1].sin().sum()  # fault


def masked_late(w, x):
    products = x * w  # fault
    return products[~x.isnan()].sum()


def zero_rule(w):
    return xp.sin(scaling(0.0)(w)).sum()  # fault


def on_a_tie(x):
    return torch.relu(x) - torch.relu(-x)  # fault


def from_parts(w):
    size = xp.where(w == 0, 0.0, xp.sqrt(xp.where(w == 0, 1.0, w * w)))
    return (xp.sin(size) * (w / xp.where(w == 0, 1.0, size))).sum()  # fault


def direction(w):
    return nn.functional.normalize(w, dim=0).sum()  # fault


def only_float32(w):
    assert w.dtype == torch.float32
    return w.sin().sum()


def drawn_by_type(x):
    """It stands in for a compiler that has a generator of its own."""
    noise = torch.rand(2, *x.shape)
    return x * noise[x.element_size() // 8]


def drawn_beside_a_jump(x):
    """As when a crop's size is the floor of a whole number."""
    return drawn_by_type(x) + 10 * (torch.tensor(0.5) * 0.5 * 4).floor()


def fails(model, x):
    model(x)
    raise KeyError("the user's own")


net = nn.Sequential(nn.Linear(4, 16), nn.BatchNorm1d(16), nn.ReLU(), nn.Dropout(), nn.Linear(16, 3))
modules = {"lstm": nn.LSTM(4, 8), "attention": nn.TransformerEncoderLayer(8, 2, 16)}
plain, hooked, growing = nn.Linear(4, 4), nn.Linear(4, 1), Growing()
hooked.weight.register_hook(lambda gradient: -gradient)  # fault
heads = {"kind": nn.Linear(4, 3), "box": nn.Linear(4, 2)}
embedding = nn.Sequential(nn.Embedding(3, 4, padding_idx=0), nn.Linear(4, 1))
with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    scripted = torch.jit.script(nn.Linear(4, 4))
pending, before = squared(plain, X), copy.deepcopy(net.state_dict())
plain.bias.grad = torch.ones(4)


def wrong_in(is_wrong):
    calls = itertools.count()
    return lambda x: scaling(1.1 if is_wrong(next(calls)) else 1.0)(x).sin()  # fault


MODELS = {
    "first call": ("wrong", "in reverse mode", wrong_in(lambda call: call == 0), X),
    "later calls": ("wrong", "in a later call", wrong_in(lambda call: call > 0), X),
    "dropout and batch norm": ("pass", "6 leaves", classify, net, X, LABELS),
    "a module as the function": ("pass", "7 leaves of input and self", net, X),
    "functional call": (
        "pass",
        "",
        lambda p: torch.func.functional_call(net, p, X),
        dict(net.named_parameters()),
    ),
    "growing buffer": ("pass", "", squared, growing, X),
    "stops and noise": ("pass", "(no_grad)", with_stops, torch.randn(4)),
    "lstm and attention": ("pass", "", recurrent, modules, X),
    "checkpoint": ("pass", "4 leaves", checkpointed, [nn.Linear(4, 4), nn.Linear(4, 1)], X),
    "padding row": ("pass", "(padding_idx)", squared, embedding, LABELS),
    "scripted": ("pass", "", squared, scripted, X),
    "only float32": ("pass", "in its own type", only_float32, X),
    "other draws at zero": ("pass", "other random numbers", drawn_by_type, torch.zeros(4)),
    "other draws beside a jump": ("pass", "in its own type", drawn_beside_a_jump, X),
    "python float": ("pass", "", lambda p, x: (p * x).sin().sum(), 2.0, X),
    "right rule": ("pass", "", *ruled(sine_off_by(1))),
    "frozen head": ("pass", "(frozen)", cut_head, heads, X, {"frozen": ["heads['box']"]}),
    "wrong rule": ("wrong", "Sine disagrees", *ruled(sine_off_by(1.01))),
    "rule with no curvature": ("wrong", "Hessian", *ruled(sine_off_by(1)), {"order": 2}),
    "saved slope": ("wrong", "Exponential cannot itself", with_a_saved_slope, X[0], {"order": 2}),
    "clamped angle": ("nonfinite", "in forward mode", clamped_angle, torch.tensor([2.0, 0.3])),
    "wrong in float32": ("wrong", "in float64 it is right", scaling(1.1, torch.float32), X),
    "compiled": ("wrong", "the first backend to fail is eager", miscompiled, X),
    "hook": ("wrong", "hook", squared, hooked, X),
    "closure": ("wrong", "", in_a_closure, list(plain.parameters()), X),
    "work array": ("wrong", "", in_a_work_array, X[0], torch.zeros(4)),
    "cut head": ("wrong", ".data cuts", cut_head, heads, X),
    "list": ("wrong", "it is None for p['turn']", from_a_list, {"turn": 0.3, "shift": X[0]}),
    "new parameter": ("wrong", "Parameter cuts the gradient", in_a_new_parameter, X[0]),
    "cut graph": ("wrong", "item cuts the gradient", partly_cut, [0.5, 2.0]),
    "stop under vmap": ("pass", "(detach)", torch.vmap(lambda x: x * x.sin().detach()), X),
    "through numpy": ("pass", "(detach)", through_numpy, X[0]),
    "an operation's own rule": ("wrong", "of softshrink is wrong", shrunk, torch.zeros(4)),
    "writes into cotangent": ("wrong", "Doubling writes into", doubling, X[0]),
    "in a view": ("wrong", "Same disagrees", in_a_view, X[0]),
    "overwritten": ("error", "sigmoid needs its old value", overwritten, plain, X),
    "recomputed": ("wrong", "mul differs from the first pass", recomputed(False), X[0]),
    "recomputed again": ("wrong", "mul differs from the first pass", recomputed(True), X[0]),
    "inside a checkpoint": ("wrong", "Same disagrees", inside_a_checkpoint, X[0]),
    "hooked inside": ("wrong", "hook", hooked_inside, X[0]),
    "all masked": (
        "nonfinite",
        "whole row is masked",
        all_masked,
        nn.MultiheadAttention(4, 1, batch_first=True),
        X.reshape(2, 4, 4),
    ),
    "masked late": ("nonfinite", "already in the inputs", masked_late, X[0], X[1].sqrt()),
    "zero rule": ("wrong", "by a factor of 0", zero_rule, X[0]),
    "from parts": ("wrong", "no rule is wrong", from_parts, 0 * X[0]),
    "on a tie": ("wrong", "no rule is wrong", on_a_tie, 0 * X[0]),
    "saturated complex": ("pass", "", lambda z: z.tanh() + 1e-6 * z, torch.tensor([-8.5 - 1.8j])),
    "eigenvalues": ("nonfinite", "repeated eigenvalues", eigenvectors, torch.eye(3)),
    "epsilon": ("nonfinite", "is 0 in float16", direction, torch.zeros(3).half()),
    "nan given": (
        "nonfinite",
        "weights: x[1, 0] is nan",
        squared,
        plain,
        X.index_fill(0, LABELS[1:2], torch.nan),
    ),
    "second argument": ("wrong", "for b", second_argument, X[0], X[1].clone().requires_grad_()),
    "complex": ("wrong", "p['z'].", complex_beside_real, {"gain": 1.5, "z": torch.complex(*X[:2])}),
    "raises": ("error", "the user's own", fails, net, X),
    "nan slope": ("nonfinite", "derivative of sqrt", padded, torch.ones(4)),
    "nan value": ("nonfinite", "log gives NaN", logarithm, torch.ones(4)),
}


def check_nothing_changed():
    assert all(torch.equal(before[name], x) for name, x in net.state_dict().items())
    assert net[0].weight.grad is None and plain.bias.grad.tolist() == [1] * 4
    assert (growing.size, len(growing.table), X.requires_grad) == (2, 2, False)
    pending.backward()
