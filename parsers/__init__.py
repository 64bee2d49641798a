"""The built-in systems, one module each. They register through entry points, as any plugin does."""
