"""The check on PyTorch. It watches the function's calls as they happen."""
