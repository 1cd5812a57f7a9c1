"""The drop-folder protocol: deliver, watch, take, archive and reject."""
