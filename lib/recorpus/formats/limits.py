"""How much a file may unfold into. Each limit is far above what real documents need."""

UNPACKED_BYTES = 4 << 30
# Parts that are held as a whole tree, which takes about ten times their size.
TREE_BYTES = 256 << 20
# Cells that a file asks for by a repeat count, without spelling them out.
REPEATED_CELLS = 100_000_000
COLUMNS = 16_384
HTML_DEPTH = 10_000
MAIL_DEPTH = 32
METADATA_DEPTH = 32
METADATA_VALUES = 100_000
IMAGE_PIXELS = 150_000_000

TOO_DEEP = "nested too deeply"
