"""What a parser needs to prompt a model behind an OpenAI-compatible endpoint."""
