"""A self-contained HTML page of text, tables and charts, for the report and the studies alike.

Everything given as text is escaped. Charts are matplotlib figures, embedded as images.
"""

import base64
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import polars as pl

if TYPE_CHECKING:
    from jinja2 import Template
    from matplotlib.figure import Figure

COLOURS = ("#1f5fa8", "#d9822b", "#3a9a6a", "#b5443c", "#7a5fa8", "#6b7280", "#2aa5b8")
STYLE: dict[Any, Any] = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "legend.frameon": False,
    # The browser draws the text, so any script shows; and "$" in a firm's name is not mathematics.
    "svg.fonttype": "none",
    "text.parse_math": False,
    "svg.hashsalt": "firmcast",
}


@dataclass(frozen=True)
class Chart:
    """An image as a data: URL."""

    url: str
    caption: str


@dataclass(frozen=True)
class Grid:
    """A table. Floats show `digits` decimals."""

    rows: pl.DataFrame
    caption: str = ""
    digits: int = 2


@dataclass
class Section:
    title: str
    # A string is a paragraph.
    blocks: list[str | Grid | Chart] = field(default_factory=list)

    @contextmanager
    def chart(self, caption: str, width: float = 8, height: float = 3.2) -> Iterator[Figure]:
        """Draw on the figure within the block; it is added to the section at the end."""
        with drawing(width, height) as figure:
            yield figure
            self.blocks.append(Chart(data_url(figure), caption))


@dataclass
class Page:
    title: str
    subtitle: str
    # What the data is, such as synthetic.
    label: str | None
    sections: list[Section] = field(default_factory=list)

    def html(self, template: str = "page.html", **values: Any) -> str:
        """Another template may extend page.html, and fill its blocks `head` and `end`."""
        return _template(template).render(page=self, **values)


@contextmanager
def drawing(width: float, height: float) -> Iterator[Figure]:
    """A figure in the pages' style, measured in inches."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure
    from matplotlib.rcsetup import cycler

    with rc_context(STYLE | {"axes.prop_cycle": cycler(color=COLOURS)}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield Figure((width, height), layout="constrained")


def data_url(figure: Figure, kind: Literal["svg", "png"] = "svg") -> str:
    """Call this within `drawing`. Give large scatter plots rasterized=True, or the page grows."""
    image = io.BytesIO()
    figure.savefig(image, format=kind, dpi=130, metadata={"Date": None} if kind == "svg" else None)
    media = "svg+xml" if kind == "svg" else kind
    return f"data:image/{media};base64,{base64.b64encode(image.getvalue()).decode()}"


def _cell(value: object, digits: int) -> str:
    if value is None or value != value:
        return "–"
    return f"{value:z,.{digits}f}" if isinstance(value, float) else str(value)


def _template(name: str) -> Template:
    from jinja2 import Environment, PackageLoader

    environment = Environment(loader=PackageLoader("firmcast.report"), autoescape=True, trim_blocks=True)
    environment.filters["cell"] = _cell
    return environment.get_template(name)
