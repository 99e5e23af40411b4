"""The figures that the paper (arXiv 2502.08180) reports, on other models than ours."""

# Deletion, insertion and substitution, on CUTE's 1,000 rows each.
TABLE_1 = {
    "GPT-3.5": {
        "fs1": (0.875, 0.159, 0.663),
        "fs4": (0.903, 0.162, 0.439),
        "cot": (0.850, 0.050, 0.506),
        "tocad": (0.948, 0.898, 0.937),
    },
    "GPT-4o-mini": {
        "fs1": (0.839, 0.382, 0.662),
        "fs4": (0.864, 0.404, 0.651),
        "cot": (0.881, 0.462, 0.788),
        "tocad": (0.918, 0.813, 0.916),
    },
    "Llama3-8B": {
        "fs1": (0.469, 0.070, 0.145),
        "fs4": (0.572, 0.071, 0.331),
        "cot": (0.504, 0.124, 0.310),
        "tocad": (0.722, 0.638, 0.732),
    },
    "Gemma2-9B": {
        "fs1": (0.463, 0.061, 0.293),
        "fs4": (0.487, 0.110, 0.295),
        "cot": (0.584, 0.102, 0.444),
        "tocad": (0.769, 0.510, 0.694),
    },
}
# With 0, 1, 2 and 3 demos. The paper names no model or task.
TABLE_2 = {
    "atomize": (0.993, 0.997, 0.997, 0.999),
    "manipulate": (0.896, 0.927, 0.937, 0.892),
    "reconstruct": (0.636, 0.673, 0.685, 0.671),
}
