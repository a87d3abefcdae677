from typing import Any

from cython_ext.scan.tokens import Interner

def scan_nested(block: bytes, interner: Interner, xml: bool) -> dict[str, Any]: ...
