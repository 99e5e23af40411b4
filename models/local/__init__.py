"""The local engine: transformers models, continuously batched."""
