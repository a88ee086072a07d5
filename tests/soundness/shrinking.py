"""Cutting a program down to the least that still shows a problem."""

import ast


def shrink(files, still_fails):
    """Delete statements, and put parts in the place of their wholes, for as long as `still_fails(files)`."""
    trees = {name: ast.parse(source) for name, source in files.items()}

    def sources():
        return {name: ast.unparse(tree) + "\n" for name, tree in trees.items()}

    def simplify(node):
        """Says whether anything in the node could go."""
        is_smaller = False
        for field, value in ast.iter_fields(node):
            children = value if isinstance(value, list) else [value]
            for position in reversed(range(len(children))):
                child = children[position]
                for replacement in _smaller(child, is_alone=len(children) == 1 and field != "orelse"):
                    trial = [*children[:position], *replacement, *children[position + 1 :]]
                    setattr(node, field, trial if isinstance(value, list) else trial[0])
                    if still_fails(sources()):
                        children, is_smaller = trial, True
                        break
                else:
                    setattr(node, field, children if isinstance(value, list) else children[0])
                    is_smaller |= isinstance(child, ast.AST) and simplify(child)
        return is_smaller

    while any([simplify(tree) for tree in trees.values()]):  # noqa: C419 (every file is to have its turn)
        pass
    return sources()


def _smaller(node, is_alone):
    """Lists of nodes that might do in the place of one."""
    if isinstance(node, ast.stmt | ast.alias) and not is_alone:
        yield []
    elif isinstance(node, ast.stmt) and not isinstance(node, ast.Pass):
        yield [ast.Pass()]
    match node:
        case ast.If() | ast.For() | ast.While() | ast.Try() | ast.With():
            yield node.body
        case ast.Call(args=parts) | ast.BoolOp(values=parts):
            yield from ([part] for part in parts if not isinstance(part, ast.Starred))
        case ast.IfExp(_, first, second) | ast.BinOp(first, _, second):
            yield from ([first], [second])
