"""Builds the extensions. Metadata is in pyproject.toml."""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

SOURCES = Path("cython_ext")

extensions = [
    Extension(
        ".".join(source.with_suffix("").parts),
        [str(source)],
        language="c++" if source.parent.name == "search" else "c",  # for its vectors
        include_dirs=[str(source.parent), str(SOURCES / "network")],
        depends=[str(header) for header in sorted(source.parent.glob("*.h"))],
        # No -march: the build is portable, and dense.h picks vector instructions at run time.
        extra_compile_args=[
            "-O3",
            "-fomit-frame-pointer",  # Python's own flags keep it, which costs the search a register
            "-fno-plt",
            "-fvisibility=hidden",
            "-g0",
            "-fno-math-errno",
        ],
    )
    for source in sorted(SOURCES.rglob("*.pyx"))
]

setup(
    ext_modules=cythonize(
        extensions,
        build_dir="build",
        compiler_directives={
            "language_level": 3,
            "boundscheck": False,
            "wraparound": False,
            "initializedcheck": False,
            "cdivision": True,
        },
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
