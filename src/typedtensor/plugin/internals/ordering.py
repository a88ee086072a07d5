"""The order in which mypy checks a build's modules, which it does not tell a plugin."""

from collections.abc import Collection, Iterator, Mapping

from mypy.graph_utils import prepare_sccs, strongly_connected_components, topsort


def likely_order(imports: Mapping[str, Collection[str]]) -> Iterator[str]:
    """mypy takes a circle of imports at a time: first all that import nothing, then all that import only those."""
    edges = {module: [each for each in imported if each in imports] for module, imported in imports.items()}
    circles = list(strongly_connected_components(set(edges), edges))
    for layer in topsort(prepare_sccs(circles, edges)):
        for circle in sorted(map(sorted, layer)):
            yield from circle
