"""The order in which mypy checks a build's files, which it does not tell a plugin."""

from collections.abc import Iterable, Iterator

from mypy.graph_utils import prepare_sccs, strongly_connected_components, topsort

from typedtensor.plugin.text_imports import imported_files
from typedtensor.source.project import Project


def likely_order(project: Project, paths: Iterable[str]) -> Iterator[str]:
    """mypy takes a circle of imports at a time: first all that import nothing, then all that import only those."""
    files = {path: project.file(path) for path in paths}
    imports = {
        path: [imported.path for imported in imported_files(project, file) if imported.path in files]
        for path, file in files.items()
    }
    circles = list(strongly_connected_components(set(files), imports))
    for layer in topsort(prepare_sccs(circles, imports)):
        for circle in sorted(map(sorted, layer)):
            yield from circle
