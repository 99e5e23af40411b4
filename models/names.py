"""Names that the commands need before anything slow is imported."""

DEFAULT_MODEL = "HuggingFaceTB/SmolLM3-3B"
DTYPES = ("auto", "float32", "bfloat16", "float16", "int8")
API_PREFIX = "openai/"
