"""Model providers. `gateway` is the only way to reach one."""
