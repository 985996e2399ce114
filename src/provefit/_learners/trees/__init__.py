"""Trees and rule lists."""
