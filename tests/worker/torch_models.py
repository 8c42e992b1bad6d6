"""Runs in an environment with PyTorch, and prints what the check finds in each model, as JSON."""

import json

import numpy as np
import torch
from torch import nn
from torch.utils.checkpoint import checkpoint

from adbench.worker.check.examination import examine
from adbench.worker.hooks import hooks_for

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


def padded(w):
    harmless = torch.where(LABELS > 9, 0, torch.relu(X @ w).sqrt()).sum()
    sizes = (X * w * (LABELS > 0)[:, None]).square().sum(-1).sqrt()  # fault
    return harmless + sizes.sum()


def logarithm(w):
    logs = torch.log(X @ w)  # fault
    return logs.tanh().sum()


net = nn.Sequential(nn.Linear(4, 16), nn.BatchNorm1d(16), nn.ReLU(), nn.Dropout(), nn.Linear(16, 3))
modules = {"lstm": nn.LSTM(4, 8), "attention": nn.TransformerEncoderLayer(8, 2, 16)}
MODELS = {
    "dropout and batch norm": ("pass", "6 leaves", 1, classify, net, X, LABELS),
    "stops and noise": ("pass", "", 1, with_stops, torch.randn(4)),
    "lstm and attention": ("pass", "", 1, recurrent, modules, X),
    "kink": ("pass", "kink", 1, lambda w: torch.relu(X * w).sum(), torch.zeros(4)),
    "checkpoint": ("pass", "", 1, lambda w: checkpoint(torch.sin, w, use_reentrant=True), X),
    "right rule": ("pass", "", 1, *ruled(sine_off_by(1))),
    "curved": ("pass", "Hessian", 2, lambda w: torch.tanh(X @ w).sum(), X[0]),
    "wrong rule": ("wrong", "Sine disagrees", 1, *ruled(sine_off_by(1.01))),
    "rule with no curvature": ("wrong", "Hessian", 2, *ruled(sine_off_by(1))),
    "cut graph": ("wrong", "for p[1]\n", 1, lambda p: p[0] * p[1].item() + p[1], [0.5, 2.0]),
    "nan slope": ("nonfinite", "derivative of sqrt", 1, padded, torch.ones(4)),
    "nan value": ("nonfinite", "log gives NaN", 1, logarithm, torch.ones(4)),
}
report = {
    name: (outcome, words, examine(hooks_for("torch").subject(loss, arguments), order))
    for name, (outcome, words, order, loss, *arguments) in MODELS.items()
}
assert net[1].num_batches_tracked == 0 and net[0].weight.grad is None
print(json.dumps(report))
