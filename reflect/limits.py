"""Sizes past which input is refused. docs/troubleshooting.md explains each."""

MIB = 1024 * 1024

TRANSCRIPT_BYTES = 2048 * MIB  # read line by line
DOCUMENT_BYTES = 512 * MIB  # a transcript that must be parsed whole, such as a chat export
ZIP_BYTES = 2048 * MIB  # the conversations in one archive, unpacked
LINE_BYTES = 64 * MIB
NOTE_BYTES = 8 * MIB
NESTING = 200
