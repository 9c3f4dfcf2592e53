"""Size limits on input, far above typical sizes. They are documented in docs/formats.md."""

MB = 1_000_000

MAX_FILE_BYTES = 10 * MB
MAX_RECORD_BYTES = 50 * MB
MAX_JSON_BYTES = 200 * MB
MAX_DOWNLOAD_BYTES = 200 * MB
MAX_ARCHIVE_BYTES = 1_000 * MB
MAX_ARCHIVE_MEMBERS = 500_000
MAX_NESTING = 32
