"""Downloads, and the cache that keeps them."""
