"""GML and GraphML, as other programs write them, through NetworkX's parsers."""

import io
import itertools
import re
import warnings
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from combgym.io.files import read_bytes, read_text, reason, suffix

# Strings and comments are matched so that they are passed over. A key is never followed by a key,
# which tells the value NaN from a key of that name.
_GML_NUMBER = re.compile(
    r'"[^"]*"|#.*|(?<=\s)(?:(?P<whole>[+-]?\d++)(?=e[+-]?\d)'
    r"|(?P<absent>[+-]?(?:nan|inf|infinity))(?=\s*\]|\s+[a-z]))",
    re.IGNORECASE,
)
_NAMESPACE = "{http://graphml.graphdrawing.org/xmlns}"  # the only one that NetworkX reads


def read_markup(path: Path) -> Any:
    """The NetworkX multigraph in a GML or GraphML file."""
    kind = suffix(path)
    content = read_text(path) if kind == ".gml" else read_bytes(path)
    try:
        return _gml(content) if isinstance(content, str) else _graphml(content)
    except Exception as error:  # the parsers let through whatever a damaged file provokes
        raise ValueError(
            f"{path} is not a valid {kind} file: {reason(error)}. Export it again."
        ) from None


def _gml(text: str) -> Any:
    import networkx as nx

    def respelt(match: re.Match[str]) -> str:
        """NetworkX takes igraph's 2e-05 for the number 2 and a key e, and knows only NAN."""
        return f"{match[0]}.0" if match["whole"] else "NAN" if match["absent"] else match[0]

    # Many files have parallel edges without declaring them, which NetworkX refuses.
    text = re.sub(r"(?m)^[ \t]*graph\s*\[", "graph [ multigraph 1 ", text, count=1)
    return nx.parse_gml(_GML_NUMBER.sub(respelt, text), label=None)


def _graphml(content: bytes) -> Any:
    import networkx as nx

    _, root = next(ElementTree.iterparse(io.BytesIO(content), ["start"]))
    if not root.tag.startswith(_NAMESPACE):
        root = ElementTree.fromstring(content)
        own = root.tag[: root.tag.find("}") + 1]
        for element in root.iter():  # those of extensions, such as yEd's, keep their namespace
            if element.tag.startswith(own) and "}" not in (name := element.tag[len(own) :]):
                element.tag = _NAMESPACE + name
        content = ElementTree.tostring(root)
    keys = itertools.count()  # NetworkX would merge parallel edges that share an id
    with warnings.catch_warnings(action="ignore"):
        return nx.parse_graphml(content, edge_key_type=lambda _: next(keys), force_multigraph=True)
