"""The stated limits. Input past one is refused before any work is done on it.

docs/limits.md says what each one counts, and a test keeps the two in step.
"""

from functionz.core.errors import TooLarge

REQUEST_CHARS = 100_000
PROMPT_CHARS = 4_000_000
SOURCE_CHARS = 1_000_000
EXPRESSION_CHARS = 10_000
NAME_CHARS = 128
ROUTINE_NAME_BYTES = 100
VALUE_BYTES = 64 * 2**20
OUTPUT_CHARS = 1_000_000
OUTPUT_FILES = 1000
OUTPUT_FILE_BYTES = 4 * 2**30
TEXT_FILE_BYTES = 16 * 2**20
DATA_FILE_BYTES = 256 * 2**20
TABLE_FILE_BYTES = 64 * 2**30
EXAMPLE_FILE_BYTES = 16 * 2**20
QUEUED_FILE_BYTES = 32 * 2**20
UNPACKED_BYTES = 2**30
INPUT_FILES = 10_000
ARCHIVE_DEPTH = 3
TABLE_CELLS = 50_000_000
ODD_CELLS = 5_000_000
NESTING = 100
CALL_DEPTH = 64
CONNECTIONS = 128
STEP_ITEM_CHARS = 20_000
TRIGGERED_CALLS = 1000
SECRET_CHARS = 100_000
TERM_DEPTH = 50
CONFIG_BYTES = 4 * 2**20
CONFIG_VALUES = 100_000
AGENT_DEPTH = 16
COMMAND_CHARS = 20_000
RAG_FILES = 50_000
MESSAGE_BYTES = 16 * 2**20
SUBMITTED_EXAMPLES = 100
SKILL_FILES = 1000
PACKAGES = 100
PICTURES = 10
PICTURE_BYTES = 32 * 2**20
PICTURE_PIXELS = 64_000_000


def check(what: str, size: int, limit: int, unit: str) -> None:
    """Raise `TooLarge` when `size` is past `limit`."""
    if size > limit:
        raise TooLarge(f"{what} has {size:,} {unit}; the limit is {limit:,}.", size=size, limit=limit)
