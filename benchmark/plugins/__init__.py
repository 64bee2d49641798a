"""Finding, loading and inspecting parsers, and noting the code and files that they use."""
