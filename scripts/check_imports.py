#!/usr/bin/env python3
"""Check that imports run one way in each crate: check_imports.py [SRC_FOLDER ...]

The rule: the modules that share a parent must not form a circle, at any depth. One of them uses another
if any code in it or below it names the other, or anything defined in or below the other. Names are
followed through `use` and `pub use` to where they are defined, so going by way of the parent or the
crate's root changes nothing. A module and its own parent are not compared: they are one unit.

Comments, strings and `#[cfg(test)]` or `#[cfg(doctest)]` code do not count. A method call names no module,
so it is not seen. With no arguments, every crate of the workspace is checked.
"""

import os
import re
import sys
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

Names = tuple[str, ...]
"""The segments of a path. A module is known by its path from the crate's root."""

Graph = dict[Names, dict[Names, str]]
"""For each module, the siblings that it uses, and one place where it does so."""

LEXEME = re.compile(
    r"""(?P<skip> \s+ | //[^\n]*
            | [bc]?r(?P<hashes>\#*)".*?"(?P=hashes) | [bc]?"(?:\\.|[^"\\])*" | b?'(?:\\.[^']*|[^'\\])' )
        | /\* | :: | (?:r\#|')?\w+ | .""",
    re.VERBOSE | re.DOTALL,
)
COMMENT_MARK = re.compile(r"/\*|\*/")
OPENERS, CLOSERS = {"(", "[", "{"}, {")", "]", "}"}
ITEM_KEYWORDS = {"const", "enum", "fn", "static", "struct", "trait", "type", "union"}
TEST_ONLY = re.compile(r"\[ cfg \( (all \( )?(doc)?test [,)]")


class Token(NamedTuple):
    text: str
    line: int


class Mention(NamedTuple):
    path: Names
    line: int


@dataclass
class Module:
    file: Path
    items: set[str] = field(default_factory=set)
    imports: dict[str, Names] = field(default_factory=dict)
    globs: list[Names] = field(default_factory=list)
    mentions: list[Mention] = field(default_factory=list)


def tokenise(source: str) -> Iterator[Token]:
    at, line = 0, 1
    while match := LEXEME.match(source, at):
        end = match.end()
        if match[0] == "/*":
            depth = 1
            while depth and (mark := COMMENT_MARK.search(source, end)):
                depth, end = depth + (1 if mark[0] == "/*" else -1), mark.end()
        elif not match["skip"]:
            yield Token(match[0].removeprefix("r#"), line)
        at, line = end, line + source.count("\n", at, end)


class Tokens:
    """A queue of tokens, which reads as empty text past its end."""

    def __init__(self, tokens: Iterator[Token] | list[Token]) -> None:
        self.rest = deque(tokens)

    def peek(self, ahead: int = 0) -> str:
        return self.rest[ahead].text if ahead < len(self.rest) else ""

    def take(self) -> Token:
        return self.rest.popleft()

    def accept(self, text: str) -> bool:
        found = self.peek() == text
        if found:
            self.take()
        return found

    def group(self) -> list[Token]:
        """Take one token, or a pair of brackets with all that is between them."""
        taken = [self.take()]
        if taken[0].text in OPENERS:
            while self.peek() not in CLOSERS:
                taken += self.group()
            taken.append(self.take())
        return taken

    def skip_item(self) -> None:
        """Drop the item, statement or field that an attribute applies to."""
        ends = {";", "{", ","}
        while self.peek() and self.peek() not in CLOSERS:
            first = self.group()[0].text
            if first in ends:
                return
            if first in ITEM_KEYWORDS or first in ("impl", "let"):
                ends.discard(",")

    def use_tree(self, prefix: Names = ()) -> Iterator[tuple[str, Mention]]:
        """Each name that a `use` brings in, or `*`, with the path that it stands for."""
        self.accept("::")
        word, line = self.take()
        if word == "{":
            while not self.accept("}"):
                yield from self.use_tree(prefix)
                self.accept(",")
        elif word == "*":
            yield word, Mention(prefix, line)
        elif word == "$":
            yield from self.use_tree(prefix)
        elif self.accept("::"):
            yield from self.use_tree((*prefix, word))
        else:
            path = prefix if word == "self" and prefix else (*prefix, word)
            yield self.take().text if self.accept("as") else path[-1], Mention(path, line)


class Crate:
    def __init__(self, root: Path) -> None:
        self.folder = root.parent
        self.modules: dict[Names, Module] = {}
        self.read((), root, Tokens(tokenise(root.read_text(encoding="utf-8"))))

    def read(self, name: Names, file: Path, tokens: Tokens) -> None:
        module = self.modules[name] = Module(file)
        depth, previous = 0, ""
        while tokens.peek():
            word, line = tokens.take()
            depth += (word in OPENERS) - (word in CLOSERS)
            if word == "#" and tokens.peek() == "[":
                if TEST_ONLY.match(" ".join(token.text for token in tokens.group())):
                    tokens.skip_item()
            elif word == "pub" and tokens.peek() == "(" and tokens.peek(1) == "in":
                tokens.group()
            elif word == "mod":
                self.read_child((*name, tokens.take().text), file, tokens)
            elif word == "use" and tokens.peek() != "<":
                for alias, mention in tokens.use_tree():
                    module.mentions.append(mention)
                    if alias == "*":
                        module.globs.append(mention.path)
                    else:
                        module.imports[alias] = mention.path
            elif word in ITEM_KEYWORDS and depth == 0:
                module.items.add(tokens.peek())
            elif word.isidentifier() and previous not in (".", "::"):
                path = [word]
                while tokens.peek() == "::" and tokens.peek(1).isidentifier():
                    tokens.take()
                    path.append(tokens.take().text)
                module.mentions.append(Mention(tuple(path), line))
            # The second dot of a range or a struct update does not start a field.
            previous = ".." if previous == word == "." else word

    def read_child(self, name: Names, parent_file: Path, tokens: Tokens) -> None:
        if tokens.peek() == "{":
            self.read(name, parent_file, Tokens(tokens.group()[1:-1]))
            return
        stem = self.folder.joinpath(*name)
        file = stem / "mod.rs" if (stem / "mod.rs").is_file() else stem.with_suffix(".rs")
        if not file.is_file():
            sys.exit(f"{parent_file} declares the module {name[-1]}, but {file} is missing")
        self.read(name, file, Tokens(tokenise(file.read_text(encoding="utf-8"))))

    def follow(
        self, start: Names, path: Names, seen: frozenset[tuple[Names, str]] = frozenset()
    ) -> list[Names]:
        """The modules that `path` leads through, ending where it is defined. Empty for a foreign name."""
        steps = [start]
        for word in path:
            here = steps[-1]
            if word in ("crate", "super", "self"):
                steps.append({"crate": (), "super": here[:-1], "self": here}[word])
            elif found := self.look_up(here, word, seen):
                steps += found
            else:
                break
        return steps[1:]

    def look_up(self, here: Names, word: str, seen: frozenset[tuple[Names, str]]) -> list[Names]:
        module = self.modules[here]
        if (*here, word) in self.modules:
            return [(*here, word)]
        if word in module.items:
            return [here]
        if (here, word) in seen:
            return []
        seen |= {(here, word)}
        if word in module.imports:
            return self.follow(here, module.imports[word], seen)
        for glob in module.globs:
            source = self.follow(here, glob, seen)
            if source and (found := self.look_up(source[-1], word, seen)):
                return found
        return []

    def uses(self) -> Graph:
        graph: Graph = {}
        for name, module in self.modules.items():
            for path, line in module.mentions:
                # A lone word is a local, or else its `use` has been counted, unless a glob brought it in.
                if len(path) == 1 and not module.globs:
                    continue
                for other in self.follow(name, path):
                    shared = len(os.path.commonprefix([name, other]))
                    if shared < min(len(name), len(other)):
                        place = f"{os.path.relpath(module.file)}:{line}: {'::'.join(path)}"
                        graph.setdefault(name[: shared + 1], {}).setdefault(other[: shared + 1], place)
        return graph


def shortest_way(graph: Graph, start: Names, goal: Names) -> list[Names]:
    """The modules from `start` to `goal`, both included. Empty if there is no way."""
    ways, seen = deque([[start]]), {start}
    while ways:
        way = ways.popleft()
        if way[-1] == goal:
            return way
        onward = sorted(graph.get(way[-1], {}).keys() - seen)
        seen.update(onward)
        ways.extend([*way, step] for step in onward)
    return []


def circles(graph: Graph) -> list[list[Names]]:
    """The shortest circle through each use that lies on one."""
    found = set()
    for user, others in graph.items():
        for other in others:
            if way := shortest_way(graph, other, user):
                first = way.index(min(way))
                found.add((*way[first:], *way[:first]))
    return [list(circle) for circle in sorted(found, key=lambda circle: (len(circle), circle))]


def main() -> None:
    folders = [Path(name) for name in sys.argv[1:]] or sorted(Path(__file__).parents[1].glob("crates/*/src"))
    count = 0
    for folder in folders:
        roots = [root for root in (folder / "lib.rs", folder / "main.rs") if root.is_file()]
        if not roots:
            sys.exit(f"{folder} holds neither lib.rs nor main.rs\n\n{__doc__}")
        for graph in (Crate(root).uses() for root in roots):
            for circle in circles(graph):
                count += 1
                closed = [*circle, circle[0]]
                print(f"{os.path.relpath(folder)}: {' -> '.join('::'.join(name) for name in closed)}")
                for user, other in zip(circle, closed[1:]):
                    print(f"    {graph[user][other]}")
    if count:
        sys.exit(f"Circles of imports: {count}. Move what both sides need into a module that uses neither.")


if __name__ == "__main__":
    main()
