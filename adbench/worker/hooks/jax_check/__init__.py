"""The check on JAX. It reads the function as a jaxpr, and works on every release since 0.4.20."""
