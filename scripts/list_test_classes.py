"""Prints the unittest classes of a file as a CMake list, without importing it."""

import ast
import sys
from pathlib import Path


def test_classes(source: str) -> list[str]:
    with_tests: set[str] = set()
    names = []
    for node in ast.parse(source).body:
        if not isinstance(node, ast.ClassDef):
            continue
        own = any(isinstance(item, ast.FunctionDef) and item.name.startswith("test") for item in node.body)
        if own or any(ast.unparse(base) in with_tests for base in node.bases):
            with_tests.add(node.name)
            # A class with no base is a mix-in.
            names += [node.name] if node.bases else []
    return names


if __name__ == "__main__":
    print(";".join(test_classes(Path(sys.argv[1]).read_text())), end="")
