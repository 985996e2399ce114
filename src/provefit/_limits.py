"""Sizes past which provefit refuses at once. Each is set well above real use."""

MAX_TABLE_BYTES = 8 << 30
MAX_CELLS = 500_000_000
MAX_COLUMNS = 50_000
MAX_CLASSES = 1_000
MAX_POLYNOMIAL_TERMS = 10_000
MAX_SIZE = 4_096
MAX_MODEL_BYTES = 256 << 20
MAX_MODEL_NESTING = 32
# A search that would need more works in blocks, or stops early with a valid lower bound.
SEARCH_BYTES = 1 << 30
