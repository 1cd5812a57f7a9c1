"""loopd stops coding agents from making the same mistake twice."""

__version__ = "0.2.0"
