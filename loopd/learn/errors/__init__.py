"""The error in an output, and the signature by which it is known again."""
