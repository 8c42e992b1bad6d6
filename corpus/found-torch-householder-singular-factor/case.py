import torch

VECTORS = torch.tensor([[1.0, 0.0], [2.0, 1.0]], dtype=torch.float64)


def written_out(vectors: torch.Tensor, scales: torch.Tensor) -> torch.Tensor:
    product = identity = torch.eye(len(vectors), dtype=vectors.dtype)
    for column, scale in zip((vectors.tril(-1) + identity).T, scales):
        product = product @ (identity - scale * torch.outer(column, column))
    return product


def run(built_in: bool = True) -> torch.Tensor:
    product = torch.linalg.householder_product if built_in else written_out
    scales = torch.tensor([0.4, 1.0], dtype=torch.float64, requires_grad=True)
    return torch.autograd.grad(product(VECTORS, scales).sum(), scales)[0]
