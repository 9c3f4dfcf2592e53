"""Reading and writing documents and schemas.

formats   registry (the table of formats), interfaces, standoff, records/
input     corpus, corpus_entry, discovery, sidecar_files, input_files, json_values
output    writers, file_names; output_policy, ledger and legacy_output decide what may be replaced
status    manifest and provenance mark predictions, drafts and finished ranges
schemas   schema_conf, duee_schema
"""
