"""Tests of check_imports.py, on crates made up for the purpose."""

import tempfile
import unittest
from pathlib import Path

from check_imports import Crate, circles


def circles_in(files: dict[str, str]) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        for name, source in files.items():
            Path(folder, name).parent.mkdir(exist_ok=True)
            Path(folder, name).write_text(source)
        found = circles(Crate(Path(folder, "lib.rs")).uses())
    return [" ".join("::".join(name) for name in circle) for circle in found]


def with_b(source: str) -> list[str]:
    """The circles of a crate whose `a` uses `b`, given the source of `b`."""
    root = "mod a; mod b; mod c; pub use a::{A, A as Renamed}; pub use c::*;"
    a = "use crate::b::B; pub struct A; pub fn f() {}"
    return circles_in({"lib.rs": root, "a.rs": a, "b.rs": source, "c.rs": "pub use crate::a::f as g;"})


class Circles(unittest.TestCase):
    def test_every_way_to_name_a_sibling_counts(self) -> None:
        for source in [
            "use crate::a::A;",
            "use crate::A;",
            "use crate::Renamed as Again;",
            "use crate::g;",
            "use super::{b::{self as me}, a::{self, f}};",
            "use self::super::a;",
            "use crate::a::*;",
            "use super::*; fn h(_: A) {}",
            "fn h() { crate::a::f() }",
            "fn h() -> B { B { ..crate::a::f() } }",
            "macro_rules! m { () => { $crate::A } }",
            "mod inner { use super::super::A; }",
            "#[cfg(test)] use std::fmt; use crate::A;",
            "struct B { #[cfg(test)] x: u8, y: crate::A }",
            "#[cfg(not(test))] use crate::A;",
            "fn h<'x>(_: &'x u8) { ('\"', crate::A, '\"'); }",
        ]:
            with self.subTest(source):
                self.assertIn("a b", with_b(source))

    def test_what_is_not_compiled_into_the_crate_does_not_count(self) -> None:
        for source in [
            "/// See [`crate::A`].\npub struct B;",
            "/* /* nested */ crate::A */",
            'const S: [&str; 2] = ["\\" crate::A", r#"" crate::A"#];',
            "#[cfg(test)] mod tests { use crate::A; }",
            "#[cfg(all(test, unix))] fn h<T, U>() -> crate::A { crate::A }",
            "use other::a::A; fn h(a: u8) { a.f() }",
        ]:
            with self.subTest(source):
                self.assertEqual(with_b(source), [])

    def test_circles_are_found_at_depth_and_through_children(self) -> None:
        files = {
            "lib.rs": "mod a; mod b; mod c;",
            "a/mod.rs": "mod x; mod y; use y::Y; pub struct A;",
            "a/x.rs": "use super::{A, Y}; pub struct X;",
            "a/y.rs": "use super::x::X; use crate::b::B; pub struct Y;",
            "b.rs": "use crate::c::C; pub struct B;",
            "c.rs": "use crate::a::A; pub struct C;",
        }
        self.assertEqual(circles_in(files), ["a::x a::y", "a b c"])


if __name__ == "__main__":
    unittest.main()
