"""What one agent's own actions have shown so far. Hooks import it, so it uses no library."""
