"""Python's other ways to say what the language says already, such as `map` for a comprehension."""

import ast

_ITEM = "_item"


class Longhand(ast.NodeTransformer):
    def visit_SetComp(self, node: ast.SetComp) -> ast.expr:
        self.generic_visit(node)
        return _call("set", ast.ListComp(node.elt, node.generators))

    def visit_Set(self, node: ast.Set) -> ast.expr:
        self.generic_visit(node)
        return _call("set", ast.List(node.elts))

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        match node:
            case ast.Call(ast.Name("map"), [function, values], []):
                name, result = _applied(function)
                return ast.ListComp(result, [ast.comprehension(ast.Name(name), values, [], 0)])
            case ast.Call(ast.Name("filter"), [function, values], []):
                name, condition = _applied(function)
                return ast.ListComp(ast.Name(name), [ast.comprehension(ast.Name(name), values, [condition], 0)])
            case ast.Call(ast.Name("next"), [values, *default], []) if len(default) < 2:
                return ast.Subscript(ast.BinOp(_call("list", values), ast.Add(), ast.List(default)), ast.Constant(0))
            case ast.Call(ast.Attribute(ast.Name("dict"), "fromkeys"), [values], []):
                return _call("set", values)
            case ast.Call(ast.Name("sorted" | "min" | "max")):
                for key in (keyword for keyword in node.keywords if keyword.arg == "key"):
                    name, result = _applied(key.value)
                    key.value = ast.Lambda(ast.arguments([], [ast.arg(name)], None, [], [], None, []), result)
        return node


def _applied(function: ast.expr) -> tuple[str, ast.expr]:
    """The name of its argument, and its result for that."""
    match function:
        case ast.Lambda(ast.arguments([], [only], None, [], [], None, []), body):
            return only.arg, body
        case ast.Attribute(ast.Name("str"), method):
            return _ITEM, ast.Call(ast.Attribute(ast.Name(_ITEM), method), [], [])
    return _ITEM, ast.Call(function, [ast.Name(_ITEM)], [])


def _call(name: str, value: ast.expr) -> ast.expr:
    return ast.Call(ast.Name(name), [value], [])
