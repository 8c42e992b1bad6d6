import multiprocessing

import torch


def slope(threads: int) -> float:
    torch.set_num_threads(threads)
    x = torch.full((200_000,), 3.0, requires_grad=True)
    (x * x).sum().backward()
    return x.grad[-1].item()


def run(child_threads: int) -> list[float]:
    in_parent = slope(2)
    context = multiprocessing.get_context("fork")
    answers = context.SimpleQueue()
    child = context.Process(target=lambda: answers.put(slope(child_threads)))
    child.start()
    child.join()
    assert child.exitcode == 0
    return [in_parent, answers.get()]
