"""Formats in which one file holds whole documents. Each is a module with an entry in `formats.registry`.

`detection` selects the reader of a file. `xml_stream`, `json_stream` and `line_stream` are the scanners
that readers share, and `builder` assembles a document from a record.
"""
