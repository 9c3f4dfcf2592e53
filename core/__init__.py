"""Documents, schemas, formats, scoring, engines and curation."""
