"""What a drop means: types, tidying and redaction. No I/O."""
