"""Packages that pandas imports only when a call needs them, and that the code therefore never names."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

# By the name of a function, method or property.
_NEEDED_BY = {
    "tabulate": {"to_markdown"},
    "lxml": {"read_html", "read_xml", "to_xml"},
    "bs4": {"read_html"},
    "html5lib": {"read_html"},
    "jinja2": {"style", "to_latex"},
    "matplotlib": {"plot", "hist", "boxplot", "scatter_matrix", "background_gradient"},
    "scipy": {"kde"},
    "pyarrow": {"read_parquet", "to_parquet", "read_feather", "to_feather", "read_orc", "to_orc"},
}
_EXCEL = {"read_excel", "to_excel", "ExcelFile", "ExcelWriter"}
# By an engine's name or a file's ending.
_EXCEL_ENGINES = {
    r"^xlrd$|\.xls\*?$": "xlrd",
    r"^pyxlsb$|\.xlsb$": "pyxlsb",
    r"^odf$|\.ods$": "odf",
    r"^xlsxwriter$": "xlsxwriter",
    r"^calamine$": "python_calamine",
}


def companions(tree: ast.AST) -> Iterator[str]:
    """The modules that code which imports pandas is likely to need."""
    nodes = list(ast.walk(tree))
    names = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    names |= {alias.name for node in nodes if isinstance(node, ast.ImportFrom) for alias in node.names}
    texts = [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    yield from (module for module, users in _NEEDED_BY.items() if names & users)
    if names & _EXCEL:
        yield "openpyxl"
        for pattern, module in _EXCEL_ENGINES.items():
            if any(re.search(pattern, text, re.IGNORECASE) for text in texts):
                yield module
