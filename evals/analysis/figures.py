"""The look that the probes' figures share."""

import io
import warnings
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

_STYLE: Any = {
    "text.parse_math": False,  # a $ in a word or a token is text
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(  # Okabe and Ito's colours, which colour-blind readers can tell apart
        color=["#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000", "#999999"]
    ),
    "legend.frameon": False,
    "font.size": 9,
}


def styled() -> Any:
    """Draw inside this context."""
    return matplotlib.rc_context(_STYLE)


def new_figure(
    title: str, *, rows: int = 1, columns: int = 1, size: tuple[float, float] = (7, 3.4)
) -> tuple[Figure, Any]:
    figure = Figure(figsize=size, layout="constrained")
    figure.suptitle(title, wrap=True)
    return figure, figure.subplots(rows, columns, squeeze=False).flatten()


def as_png(figure: Figure) -> bytes:
    with io.BytesIO() as buffer, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the bundled font lacks some scripts
        figure.savefig(buffer, format="png", dpi=130)
        return buffer.getvalue()
