"""Panel components. Each works alone in a notebook and inside a page."""
