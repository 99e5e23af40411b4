"""The local engine: transformers models, continuously batched."""

import os

# After each operation, GNU OpenMP's workers spin for milliseconds while they wait for the next. On a busy machine they
# take the very time that a delayed worker needs. The library reads this once, as PyTorch is imported.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")
